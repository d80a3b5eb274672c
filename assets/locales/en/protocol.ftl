exit-stopped = stopped
exit-with-status = exit status { $code }
exit-by-signal = killed by signal { $signal }
