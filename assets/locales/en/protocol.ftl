# Why a protocol was chosen.
protocol-reason = { $reason ->
    [Configured] as set
    [HasTools] the model has native tools
    [NoTools] the model has no native tools
    [NoToolsButSchema] the model has no native tools, and the server can hold it to a schema
    [NoToolsAndSchemaRefused] the model has no native tools, and the server refused a schema
    [ToolsRefused] the server refused native tools
    [ToolsRefusedButSchema] the server refused native tools, and the server can hold it to a schema
    [ToolsAndSchemaRefused] the server refused native tools, and the server refused a schema
   *[Default] the default
}

# Why a read needs approval.
read-outside-project = outside the project
read-likely-secret = likely to hold secrets

# How a command has ended.
exit-stopped = stopped
exit-with-status = exit status { $code }
exit-by-signal = killed by signal { $signal }
