syntax-ok = syntax ok
syntax-no-new-error = no new syntax error
syntax-new-error = new syntax error at line { $line }

impact-removed = { $name } is removed
impact-changes = { $name } changes from { $old } to { $new }
# $what is one of the two messages above.
impact-used = { $what }, and is used in { $places }
impact-file-named = This file is named in { $places }
impact-places =
    { $count ->
        [one] 1 other file: { $places }
       *[other] { $count } other files: { $places }
    }
impact-more-names = Other files use { $count } more of its names
impact-incomplete = Not all files were searched for uses
impact-none = No other code names this file, or uses what it defines
