# Why a protocol was chosen.
protocol-configured = as set
protocol-has-tools = the model has native tools
protocol-no-tools = the model has no native tools
protocol-no-tools-but-schema = the model has no native tools, and the server can hold it to a schema
protocol-no-tools-and-schema-refused = the model has no native tools, and the server refused a schema
protocol-tools-refused = the server refused native tools
protocol-tools-refused-but-schema = the server refused native tools, and the server can hold it to a schema
protocol-tools-and-schema-refused = the server refused native tools, and the server refused a schema
protocol-default = the default

# Why a read needs approval.
read-outside-project = outside the project
read-likely-secret = likely to hold secrets

# How a command has ended.
exit-stopped = stopped
exit-with-status = exit status { $code }
exit-by-signal = killed by signal { $signal }

# The syntax check and the impact of a change.
syntax-ok = syntax ok
syntax-no-new-error = no new syntax error
syntax-new-error = new syntax error at line { $line }

impact-removed = { $name } is removed
impact-changes = { $name } changes from { $old } to { $new }
# $what is one of the two messages above.
impact-used = { $what }, and is used in { $places }
impact-file-named = This file is named in { $places }
impact-old-path-named = Its old name is in { $places }
impact-places =
    { $count ->
        [one] 1 other file: { $places }
       *[other] { $count } other files: { $places }
    }
impact-more-names = Other files use { $count } more of its names
impact-incomplete = Not all files were searched for uses
impact-none = No other code names this file, or uses what it defines
