exit-stopped = 已停止
exit-with-status = 退出状态 { $code }
exit-by-signal = 被信号 { $signal } 终止
