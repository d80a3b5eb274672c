#!/bin/sh
# Runs a program for as long as anyone has the pipe on standard input open for writing. The system
# closes that however a process ends, so the program outlives none of those that use it.
# Usage: keeper.sh FOLDER PROGRAM [ARGUMENT…], in a process group of its own. FOLDER is removed at the end.

folder=$1
shift
exec 3<&0 </dev/null
"$@" 3<&- &
program=$!
trap 'kill -9 "$program"' HUP INT TERM
{
  read -r _ <&3
  kill -9 "$program"
} &
watcher=$!
wait "$program"
echo "exit status $?"
kill -9 "$watcher"
wait
command -p rm -rf "$folder"
# The program may have been a script that has started others.
kill -9 0
