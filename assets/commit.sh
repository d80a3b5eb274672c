#!/bin/sh
# Makes one commit from an index of its own, so that nothing else that is staged goes into it.
# It is run from the top of the repository, and stands in a temporary folder with these files:
#   message    the commit's message
#   committed  a `put` or a `drop` for each file of the commit
#   staged     the same for each file that is to differ from the commit in the user's index
set -eu
here=${0%/*}

# put MODE SOURCE PATH
put() {
  case $1 in
    120000) blob=$(git hash-object -w --no-filters -- "$2") ;;
    *) blob=$(git hash-object -w --path="$3" -- "$2") ;;
  esac
  git update-index --add --replace --cacheinfo "$1" "$blob" "$3"
}

# drop PATH
drop() {
  git update-index --force-remove -- "$1"
}

tree() {
  git rev-parse -q --verify 'HEAD^{tree}' || git hash-object -w -t tree /dev/null
}

# Brings the user's index up to date, also if a hook is interrupted after the commit was made.
finish() {
  git diff-tree -r -z --name-only "$old" "$(tree)" >"$here/changed"
  if [ -s "$here/changed" ]; then
    git --literal-pathspecs reset -q --pathspec-from-file="$here/changed" --pathspec-file-nul
    # shellcheck source=/dev/null
    . "$here/staged"
  fi
  rm -rf "$here"
}

old=$(tree)
trap finish EXIT
trap 'exit 130' HUP INT TERM

# A copy keeps the times of the files, so that git need not read them all again.
index=$(git rev-parse --git-path index)
[ ! -f "$index" ] || cp -p "$index" "$here/index"
(
  export GIT_INDEX_FILE="$here/index"
  git read-tree --reset -i "$old"
  # shellcheck source=/dev/null
  . "$here/committed"
  git commit --cleanup=whitespace --file="$here/message"
)
