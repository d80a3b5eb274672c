protocol-configured = 按设置
protocol-has-tools = 模型支持原生工具
protocol-no-tools = 模型不支持原生工具
protocol-no-tools-but-schema = 模型不支持原生工具，而服务器可以用 schema 约束它
protocol-no-tools-and-schema-refused = 模型不支持原生工具，且服务器拒绝了 schema
protocol-tools-refused = 服务器拒绝了原生工具
protocol-tools-refused-but-schema = 服务器拒绝了原生工具，但可以用 schema 约束模型
protocol-tools-and-schema-refused = 服务器拒绝了原生工具，也拒绝了 schema
protocol-default = 默认

read-outside-project = 在项目之外
read-likely-secret = 可能含有机密

exit-stopped = 已停止
exit-with-status = 退出状态 { $code }
exit-by-signal = 被信号 { $signal } 终止

# The syntax check and the impact of a change.
syntax-ok = 语法正确
syntax-no-new-error = 无新的语法错误
syntax-new-error = 第 { $line } 行有新的语法错误

impact-removed = { $name } 已删除
impact-changes = { $name } 从 { $old } 改为 { $new }
impact-used = { $what }，其使用见于 { $places }
impact-file-named = 此文件的名称见于 { $places }
impact-old-path-named = 它的旧名字出现在 { $places }
impact-places = { $count } 个其他文件：{ $places }
impact-more-names = 其他文件还使用了它的另外 { $count } 个名称
impact-incomplete = 未能在所有文件中搜索其使用之处
impact-none = 没有其他代码提到此文件，或使用它所定义的内容
