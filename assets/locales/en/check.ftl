## The user's own check, and the tries.

label-check = Check
check-passed = passed
check-failed = failed ({ $how })
check-no-sandbox = The check did not run, as this system has no sandbox for it. Leave out --sandbox.
check-not-run = The check could not be run: { $cause }. Correct the command of --check.
event-checked = The check { $verdict }: { $command }
stopped-by-check = the check still fails after run { $runs }
stopped-without-winner = None of { $tries } tries passed the check as it stands, and the project is as it was. Try { $closest } came closest: stepglass trace { $session }
trace-of-try = Try { $number }
try-result = Try { $number }: { $verdict } · { $change }
try-no-change = no change
try-unchecked = ended before the check
try-tampered = { $verdict }, but it changed the check's own { $files }
try-not-written = Try { $number } passed the check, but its change was not written as it was.
try-consent = Up to { $tries } tries will run this in a scratch copy, on code that nobody has read. Only one that passes is offered for review.
try-unconfined = This system has no sandbox, so nothing holds a try's commands to its copy.
copy-unconfined = This system has no sandbox, so nothing but its folder holds the check to its copy.
try-no-copy = The scratch copy for the tries failed: { $cause }. TMPDIR says where it goes.
