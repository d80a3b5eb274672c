protocol-reason = { $reason ->
    [Configured] 按设置
    [HasTools] 模型支持原生工具
    [NoTools] 模型不支持原生工具
    [NoToolsButSchema] 模型不支持原生工具，而服务器可以用 schema 约束它
    [NoToolsAndSchemaRefused] 模型不支持原生工具，且服务器拒绝了 schema
    [ToolsRefused] 服务器拒绝了原生工具
    [ToolsRefusedButSchema] 服务器拒绝了原生工具，但可以用 schema 约束模型
    [ToolsAndSchemaRefused] 服务器拒绝了原生工具，也拒绝了 schema
   *[Default] 默认
}

read-outside-project = 在项目之外
read-likely-secret = 可能含有机密

exit-stopped = 已停止
exit-with-status = 退出状态 { $code }
exit-by-signal = 被信号 { $signal } 终止
