syntax-ok = 语法正确
syntax-no-new-error = 无新的语法错误
syntax-new-error = 第 { $line } 行有新的语法错误

impact-removed = { $name } 已删除
impact-changes = { $name } 从 { $old } 改为 { $new }
impact-used = { $what }，其使用见于 { $places }
impact-file-named = 此文件的名称见于 { $places }
impact-places = { $count } 个其他文件：{ $places }
impact-more-names = 其他文件还使用了它的另外 { $count } 个名称
impact-incomplete = 未能在所有文件中搜索其使用之处
impact-none = 没有其他代码提到此文件，或使用它所定义的内容
