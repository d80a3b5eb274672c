## The heading of a preview

undo-title = 撤销“{ $task }”
undo-title-redo = 重做“{ $task }”
undo-title-finish = 完成“{ $task }”
undo-title-rewind = 新会话：{ $fork }
undo-title-changes = “{ $task }”的修改

## What a plan leaves alone

undo-left =
    .conflict = 之后有冲突的修改，保持不动：{ $files }
    .edited = 按写入时的样子显示；你之后编辑过的片段无法撤回：{ $files }
    .in-use = 有程序正打开该数据库，保持不动：{ $files }
    .other-writer = 已保留，似乎是其他程序写入的：{ $files }
    .moved-in = 已保留，它是从别处移入的，没有其他副本：{ $files }
    .last-copy = 已保留，它可能是 { $source } 仅存的副本：{ $files }
    .stash = 已保留，它来自已不存在的 stash：{ $files }
    .changed-since = 已保留，它是被忽略的文件且之后有改动：{ $files }
    .database = 已保留，数据库之后有改动或未完整保存：{ $files }
    .uncovered = 不在检查点内，无法撤回：{ $files }
undo-uncovered =
    .new = { $path }（新建）
    .changed = { $path }
    .removed = { $path }（已删除或移走）
    .rebuildable = { $path }
    .built = { $path }
    .unchecked = { $path }（太大，未能检查）
    .after-crash = { $path }（崩溃之后有改动）
    .everything = 命令在没有检查点时所做的修改
    .new-files = 所有新文件，因为未能创建第二个检查点
    .described = { $path }

## Further notes on a plan

undo-head-stays = 命令运行期间，git 的 HEAD 从 { $from } 移到了 { $to }。这不会改变，只还原文件。
undo-stash-stays = 有命令向 git 的 stash 添加了条目。该条目保留。
undo-stays-staged = 有命令向 git 的暂存区添加了修改。这些修改仍在暂存区，请看 `git status`。
undo-later-turns = 之后的几轮中，只有构建产物或其他程序写入的文件有变化。这些保持不动：{ $files }
undo-other-sessions = 这也会撤回其他会话之后所做的修改：{ $sessions }

## Results

undo-undid = 已撤销“{ $task }”：{ $files }
undo-and-caches = { $files }，以及 { $count } 个缓存文件
undo-redid = 已重做“{ $task }”：{ $files }
undo-finished = 已完成“{ $task }”：{ $files }
undo-took-back = 已从“{ $task }”撤回：{ $files }
undo-skipped = “{ $task }”没有可还原的内容，已跳过。

## Why nothing is written

undo-no-turn = 本项目没有仍然生效的修改
undo-nothing = 没有可撤销的内容：{ undo-no-turn }
undo-nothing-here = { undo-nothing }。此文件夹有自己的 .git 之前的那些轮次，请在 { $top } 中撤销
undo-nothing-to-redo = 没有可重做的内容：没有已撤销的轮次
undo-nothing-to-finish = 这里没有被中断的修改，无需完成
undo-ledger-damaged = { $path } 的最后一行已损坏，无法得知最近的修改。删除该行即可使用更早的记录。
undo-refused = 未写入任何内容：{ $reason }，或用 `{ $command } --force` 强制执行。
undo-rewind-refused = 无法回退文件：{ $reason }，或只回退对话。
undo-git =
    .branch = 分支 { $name }
    .commit = 提交 { $name }
    .unfinished = git { $command } 尚未结束。请先完成它或运行 `git { $command } --abort`
    .switched = 命令运行期间 git 离开了{ $there }，这样会把它的文件写到{ $here } 上。请先切换回去
    .other-branch = 这些修改是在{ $there } 上做的，而你现在位于{ $here }。请先切换回去
    .stashed = 对 { $files } 的修改不在文件中，似乎在 git 的 stash 里。请先运行 `git stash pop`
    .left-behind = 对 { $files } 的修改是在{ $there } 上做的，不在{ $here } 上。请先切换回去
    .reset = 经过 git reset 或在其他分支上提交，对 { $files } 的修改已不在文件中。如仍需要，请先找回
undo-obstacle-conflict = 因为有冲突：{ $files } 的相同行之后又有改动。请手动解决
undo-obstacle-in-use = 因为有程序正打开数据库 { $files }。请关闭该程序

## After a crash

undo-crash-command = stepglass 在命令运行期间被终止，该命令修改了 { $files }。`{ $prefix }undo` 可撤销那一轮。
undo-crash-write =
    { $cause ->
        [undo] 一次撤销
        [redo] 一次重做
       *[change] 一次修改
    }在写完 { $count } 个文件中的 { $written } 个后中断；每个文件要么完全是旧的，要么完全是新的。`{ $prefix }finish` 写入其余文件，`{ $prefix }{ $back }` 将其撤回。

## What a command's checkpoint leaves out

coverage-none = 没有检查点：此文件夹超过 { $size } 或 { $files } 个文件，因此无法撤销命令所做的修改。
coverage-gaps = 撤销不涵盖：{ $gaps }。
coverage-large = 过大的内容
coverage-history = git 的历史
coverage-outside = 此命令在项目之外所做的修改
coverage-private = 主目录中的隐藏文件和机密文件
coverage-elsewhere = 这个大型仓库的其余部分
coverage-unreadable = 无法读取的文件或特殊文件

## What the lines of a diff do not show

hunk-too-long = 改动的行太多，无法全部显示
hunk-only-line-endings = 只有换行符变化
hunk-only-whitespace = 只有空白变化
remark-file = 文件
remark-folder = 文件夹
remark-link = 链接
remark-nothing = 无
remark-becomes = { $old } 变为 { $new }
remark-mode = 权限 { $old } 变为 { $new }
remark-binary = 二进制或大文件：{ $old } 变为 { $new }
remark-no-lines = 没有任何行
remark-unavailable = 太大无法显示，或存储中已没有
remark-links-change = 它的硬链接会一起改变：{ $files }
remark-link-cut = 它与别处某个文件的硬链接会断开，那个文件保持不变
remark-moved = 从 { $path } 移来
encoding-unmarked = 没有字节顺序标记的文本
encoding-utf8-marked = 带字节顺序标记的 UTF-8
encoding-with-returns = { $name }，换行符为 CR

# /commit

commit-no-repository = 项目不在 git 仓库中。请先运行 !git init。
commit-unreadable = git 无法读取这个仓库。运行 !git status 可查看原因。
commit-unfinished = { $command } 正在进行，现在提交会成为它的一部分。请先完成它，或运行 !git { $command } --abort。
commit-unmerged = { $path } 在 git 中有冲突。请先解决并暂存。
commit-in-plan-mode = 计划模式下不能提交。输入 /plan 可关闭。
commit-no-turn = 没有可提交的内容：模型还没有修改任何文件。
commit-undone = 没有可提交的内容：“{ $task }”已被撤销。/redo 可以恢复，/commit session 可提交之前各轮的修改。
commit-nothing-left = “{ $task }”已没有可提交的内容：它的修改已提交、已撤回，或被 git 忽略。/commit session 可提交之前各轮的修改。
commit-no-message = 模型没有写出提交说明，改用一条简单的说明：{ $cause }
commit-no-words = 它的回复为空或被截断
commit-outdated = 没有提交：文件或分支在审阅期间发生了变化。请再次运行 /commit。
commit-no-scratch = 没有提交，因为无法写入临时文件：{ $cause }。请释放一些空间，或设置 TMPDIR。
commit-detached = 分离的 HEAD
commit-of-turn = 把“{ $task }”提交到 { $branch }
commit-of-turns = 把 { $count } 轮的修改提交到 { $branch }
commit-mixed = 以下文件中你自己未提交的修改无法与模型的分开，也会一并提交：
commit-secret = 这些新文件可能含有机密：
commit-partial = 这些文件中的其他修改不会提交：
commit-left-out = 未包含（被忽略、由构建生成或属于其他仓库）：
