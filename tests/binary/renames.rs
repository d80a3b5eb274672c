//! A rename or a structural replacement does what was asked, or changes nothing and says why.

use crate::support::*;

/// Writes `files`, each of which starts with a line `== path`. In them `@` is `old` where it has to
/// become `new`, and `«a|b»` is `a` where it has to become `b`. Gives each path with its result.
fn project(files: &str, old: &str, new: &str) -> (Sandbox, Vec<(String, String)>) {
    let (sandbox, mut expected) = (Sandbox::new(), Vec::new());
    for file in files.split("== ").skip(1) {
        let (path, marked) = file.split_once('\n').unwrap();
        let side = |index: usize, name: &str| -> String {
            let pieces = marked.split(['«', '»']).enumerate();
            let pick = |(nth, piece): (usize, &str)| match nth % 2 {
                0 => piece.replace('@', name),
                _ => piece.split('|').nth(index).unwrap().into(),
            };
            pieces.map(pick).collect()
        };
        sandbox.write(path, side(0, old));
        expected.push((path.into(), side(1, new)));
    }
    (sandbox, expected)
}

fn replace(sandbox: &Sandbox, mode: &str, query: &str, with: &str) -> Run {
    sandbox.tool("replace_pattern", json!({"query": query, "replacement": with, "mode": mode}))
}

/// Each case is a query, its replacement and the files.
#[track_caller]
fn assert_done(mode: &str, cases: &[(&str, &str, &str)]) {
    let mut failures = Vec::new();
    for (query, with, files) in cases {
        let (sandbox, expected) = project(files, query.rsplit('.').next().unwrap(), with);
        let run = replace(&sandbox, mode, query, with);
        for (path, text) in expected.iter().filter(|(path, text)| sandbox.read(path) != *text) {
            failures.push(format!(
                "{}{path} is\n{}and not\n{text}",
                run.stdout,
                sandbox.read(path)
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Each case also has words of the refusal.
#[track_caller]
fn assert_refused(mode: &str, cases: &[(&str, &str, &str, &str)]) {
    let mut failures = Vec::new();
    for (query, with, files, words) in cases {
        let (sandbox, _) = project(files, "", "");
        let (before, run) = (sandbox.tree(), replace(&sandbox, mode, query, with));
        if run.status != Some(1) || !run.stdout.contains(words) || sandbox.tree() != before {
            failures.push(format!("{files}has no `{words}`: {}", run.stdout));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn python_is_renamed_across_files_and_other_things_keep_the_name() {
    assert_done(
        "symbol",
        &[
            (
                "loads",
                "parse",
                "== a.py\nimport json\ndef @(s): return json.loads(s)\nprint(@('1'))\n\
            == b.py\nfrom json import loads\nloads('1')\n\
            == c.py\nimport a\nfrom a import @ as read\na.@('1')\ndef f(loads=a.@): return loads\n\
            == d.py\nfrom a import *\n@('1')\n",
            ),
            (
                "open",
                "fetch",
                "== lib/__init__.py\nfrom .io import @\n__all__ = ['@']\n\
            == lib/io.py\ndef @():\n    '''Not open.\n    >>> @()\n    '''\n    return f'{@}'\n\
            == b.py\nopen('x')\nclass Door:\n    def open(self): pass\nDoor().open()\n",
            ),
            ("Cart", "Basket", "== a.py\nclass @:\n    def copy(self) -> '@': return @()\n"),
            (
                "price",
                "cost",
                "== a.py\nclass A:\n    def @(self): return 1\n    alias = @\n\
            class B(A):\n    def f(self): return self.@()\ndef g(item: B):\n    price = item.@()\n",
            ),
            (
                "get",
                "take",
                "== a.py\nclass A:\n    def @(self): return {}.get(1)\nd = dict()\nd.get(1)\n\
            a = A()\na.@()\ndef f(own: A, other: dict): own.@(); other.get(1)\n",
            ),
            (
                "A.save",
                "store",
                "== a.py\nclass A:\n    def @(self): pass\nclass B:\n    def save(self): pass\nA().@(); B().save()\n",
            ),
            (
                "key",
                "order",
                "== a.py\ndef f(all, @): return sorted(all, key=@), '{key}'.format(key=1)\nf([], @=len)\n",
            ),
            (
                "name",
                "title",
                "== a.py\nclass A:\n    def __init__(self, @): self.@ = @\nprint(A(@='x').@, {'name': 1})\n",
            ),
            (
                "total",
                "count",
                "== a.py\n@ = 0\ndef f():\n    global @\n    @ += 1\ndef g():\n    count = total = 2\n",
            ),
            ("sum", "result", "== a.py\n@ = sum([1])\nprint(@)\n"),
        ],
    );
}

#[test]
fn javascript_keeps_its_keys_and_follows_its_exports() {
    assert_done(
        "symbol",
        &[
            (
                "user",
                "account",
                "== a.js\nconst @ = 'x';\nconst o = { «user|user: account» };\nlog(o.user, `${@}`, { user: @ });\n",
            ),
            (
                "user",
                "account",
                "== a.js\nfunction f(o) { const { «user|user: account» = 1 } = o; return @; }\n",
            ),
            (
                "sum",
                "add",
                "== a.js\nfunction @() {}\nmodule.exports = { @ };\n\
            == b.js\nconst { @ } = require('./a');\nconst a = require('./a');\n@(); a.@();\n\
            == c.js\nconst { sum } = require('lodash');\nsum();\n",
            ),
            (
                "sum",
                "add",
                "== a.js\nfunction @() {}\nconst api = { «sum|sum: add» };\nmodule.exports = api;\n\
            == b.js\nconst { sum } = require('./a');\n",
            ),
            (
                "Cart",
                "Basket",
                "== a.ts\nexport class @ {}\n== index.ts\nexport { @ } from './a';\n\
            == b.tsx\nimport { @, @ as C } from '.';\nimport * as a from './a';\nlet c: @ = new a.@();\nconst e = <@ Cart='1'></@>;\n",
            ),
            (
                "push",
                "put",
                "== a.js\nclass A { constructor() { this.all = []; } @(x) { this.all.push(x); } }\nconst a = new A();\na.@(1);\n",
            ),
            (
                "User.id",
                "key",
                "== a.ts\ninterface User { @: number }\nconst id = 1;\nconst u: User = { «id|key: id» };\nu.@;\n",
            ),
        ],
    );
}

#[test]
fn rust_writes_out_a_shorthand_and_sees_into_macros() {
    assert_done(
        "symbol",
        &[
            (
                "user",
                "account",
                "== a.rs\nstruct S { user: u8 }\nfn main() {\n let @ = 1;\n let s = S { «user|user: account» };\n \
            println!(\"{@} {{user}} {@:?} {}\", s.user);\n println!(\"{user}\", user = @);\n \
            let S { «ref user|user: ref account» } = s;\n vec![S { «user|user: account» }];\n}\n",
            ),
            (
                "S.user",
                "account",
                "== a.rs\nstruct S { @: u8 }\nfn f(user: u8) -> u8 { S { «user|account: user» }.@ }\n",
            ),
            (
                "max",
                "most",
                "== main.rs\nmod b;\nuse b::@;\nfn main() { let max = @(); b::@(); std::cmp::max(max, 1.max(2)); }\n\
            == b.rs\npub fn @() {}\n",
            ),
            (
                "len",
                "size",
                "== a.rs\nstruct S { all: Vec<u8> }\nimpl S { fn @(&self) -> usize { self.all.len() } }\n\
            fn f(s: &S) { s.@(); S::@(s); assert!(s.@() > 0); }\n",
            ),
            (
                "Red",
                "Pink",
                "== a.rs\nenum E { @ }\nuse E::*;\nfn f(e: E) { match e { @ => E::@ }; }\n",
            ),
        ],
    );
}

#[test]
fn the_other_languages_are_renamed_by_their_own_scopes() {
    assert_done(
        "symbol",
        &[
            (
                "Join",
                "Glue",
                "== go.mod\nmodule example.com/m\n\
            == text/a.go\npackage text\nimport \"strings\"\nfunc @() { strings.Join() }\n== text/b.go\npackage text\nvar f = @\n\
            == main.go\npackage main\nimport \"example.com/m/text\"\nfunc main() { text.@() }\n",
            ),
            (
                "user",
                "account",
                "== a.go\npackage a\ntype T struct { user int }\nfunc f() int { @ := 1; return T{user: @}.user }\n",
            ),
            (
                "max",
                "most",
                "== A.java\nclass A { static int @(int a) { int max = Math.max(a, 1); return max; } }\n\
            == B.java\nclass B { int f() { return A.@(1); } }\n",
            ),
            (
                "size",
                "length",
                "== A.java\nimport java.util.List;\nclass A { List<A> all; int @() { return all.size() + @(); } }\n",
            ),
            (
                "total",
                "sum",
                "== a.h\nint @(int);\n#define TWICE(n) (2 * @(n))\n\
            == a.c\nstruct s { int total; };\nint @(int n) { struct s v = { .total = n }; return v.total; }\n",
            ),
            (
                "read",
                "load",
                "== a.c\nstatic int @() {}\nint f() { return @(); }\n== b.c\nint g() { return read(); }\n",
            ),
            (
                "size",
                "extent",
                "== a.cpp\nclass A { std::vector<int> v; int @(); };\nint A::@() { return v.size(); }\nint f(A &a) { return a.@(); }\n",
            ),
            (
                "total",
                "amount",
                "== a.rb\nclass A\n  def @; 1; end\n  def f; @ + 1; end\nend\ntotal = A.new.@\nputs total\n",
            ),
            ("greet", "hail", "== a.sh\n@() { echo greet; }\ngreet=1\n@ \"$greet\"\n"),
            ("count", "n", "== a.sh\n@=1\necho count \"${@}\" $((@ + 1))\n"),
        ],
    );
}

#[test]
fn a_go_name_may_become_private_only_if_no_other_package_uses_it() {
    let unrelated = "== a/a.go\npackage a\n// Total is in b.\n== b/b.go\npackage b\nfunc @() {}\n";
    assert_done("symbol", &[("Total", "sum", unrelated)]);
    let used = "== go.mod\nmodule m\n== a/a.go\npackage a\nimport \"m/b\"\nvar f = b.Total\n\
        == b/b.go\npackage b\nfunc Total() {}\n";
    assert_refused("symbol", &[("Total", "sum", used, "is private")]);
}

#[test]
fn a_java_class_takes_its_file_along() {
    let (sandbox, expected) = project(
        "== p/Cart.java\npublic class @ { @() {} }\n== B.java\nimport p.@;\nclass B { @ c; }\n",
        "Cart",
        "Basket",
    );
    replace(&sandbox, "symbol", "Cart", "Basket");
    assert_eq!(
        [sandbox.read("p/Basket.java"), sandbox.read("B.java")],
        [0, 1].map(|file| expected[file].1.clone())
    );
    assert!(!sandbox.has("p/Cart.java"));
}

#[test]
fn a_new_name_that_is_taken_or_is_no_name_is_refused() {
    assert_refused(
        "symbol",
        &[
            (
                "total",
                "count",
                "== a.py\ntotal = 1\ncount = 2\n",
                "`count` already means something at a.py:2",
            ),
            ("total", "count", "== a.py\ntotal = 1\ndef f(count): return total\n", "a.py:2"),
            ("total", "len", "== a.py\ndef f(total):\n    return len(total)\n", "a.py:2"),
            (
                "total",
                "count",
                "== a.py\ndef total(): pass\n== b.py\nfrom a import total\ncount = 1\n",
                "b.py:2",
            ),
            (
                "f",
                "g",
                "== a.py\nclass A:\n    def f(self): pass\nclass B(A):\n    def g(self): pass\n",
                "a.py:4",
            ),
            ("a", "b", "== a.rs\nfn f() { let a = 1;\nlet b = 2; g(a); }\n", "already means"),
            ("f", "puts", "== a.c\nint f() {}\n== b.c\nint g() { puts(); }\n", "b.c:1"),
            ("n", "m", "== A.java\nclass A { int n;\nvoid f(int m) { n = m; } }\n", "A.java:2"),
            ("total", "class", "== a.py\ntotal = 1\n", "cannot be a name in Python"),
            ("total", "a-b", "== a.py\ntotal = 1\n", "is not a name"),
            ("show", "toString", "== a.js\nclass A { show() {} }\n", "a meaning of its own"),
            ("Card", "card", "== a.jsx\nconst Card = () => 1;\n<Card/>;\n", "needs a capital"),
        ],
    );
}

#[test]
fn a_rename_that_cannot_be_followed_is_refused_with_the_place() {
    assert_refused(
        "symbol",
        &[
            (
                "loads",
                "parse",
                "== a.py\nfrom json import loads\nloads('1')\n",
                "not defined in those files. At a.py:1",
            ),
            (
                "get",
                "take",
                "== a.py\nclass A:\n    def get(self): pass\ndef f(x): x.get()\n",
                "a.py:3",
            ),
            (
                "run",
                "go",
                "== a.py\nfrom threading import Thread\nclass A(Thread):\n    def run(self): pass\n",
                "override",
            ),
            (
                "fmt",
                "show",
                "== a.rs\nimpl std::fmt::Display for A { fn fmt(&self) {} }\n",
                "override",
            ),
            (
                "area",
                "size",
                "== a.py\nclass A:\n    def area(self): pass\ngetattr(A(), 'area')\n",
                "a.py:3",
            ),
            (
                "n",
                "m",
                "== a.py\ndef f(n): return '{n}'.format(**locals())\n",
                "filled into a string",
            ),
            (
                "n",
                "m",
                "== a.py\ndef f(n): pass\ndef g(**all): f(**all)\ng(n=1)\n",
                "keyword argument",
            ),
            ("area", "size", "== a.js\nclass A { area() {} }\nnew A()['area']();\n", "a.js:2"),
            (
                "area",
                "extent",
                "== a.rb\nclass A\n  def area; end\n  private :area\nend\n",
                "a.rb:3",
            ),
            (
                "id",
                "key",
                "== a.js\nclass A { id = 1 }\nJSON.stringify(new A());\n",
                "a.js:2 may turn",
            ),
            ("name", "key", "== a.js\nclass A { name = 1 }\nfunction f() {}\nf.name;\n", "a.js:3"),
            ("MODE", "KIND", "== a.sh\nexport MODE=1\n", "environment variable"),
            (
                "total",
                "sum",
                "== a.js\nfunction total() {}\n== b.vue\ntotal()\n",
                "because of b.vue",
            ),
            (
                "total",
                "sum",
                "== a.js\nfunction total() {}\n== b.js\nt\0o\0t\0a\0l\0",
                "because of b.js",
            ),
            ("total", "sum", "== a.py\ndef total(): pass\nif (total\n", "does not parse"),
        ],
    );
}

#[test]
fn a_glob_spares_another_definition_but_may_not_leave_out_a_use() {
    let files = "== a.py\ndef @(): pass\n== b.py\ndef f(): pass\n== c.py\nfrom b import f\n== d.py\nfrom a import @\n";
    let (sandbox, expected) = project(files, "f", "g");
    let rename = |glob| {
        sandbox.tool(
            "replace_pattern",
            json!({"query": "f", "replacement": "g", "mode": "symbol", "glob": glob}),
        )
    };
    assert_has(&rename("a.py").stdout, &["d.py:1, which `glob` leaves out"]);
    rename("[ad].py");
    for (path, text) in expected {
        assert_eq!(sandbox.read(&path), text);
    }
}

#[test]
fn a_structural_replacement_takes_nested_matches_comments_and_strings_along() {
    assert_done(
        "ast",
        &[
            (
                "old($A)",
                "new($A, 0)",
                "== a.py\n«old(1 + old(old(2)))|new(1 + new(new(2, 0), 0), 0)»\n",
            ),
            (
                "old($$$A)",
                "new($$$A)",
                "== a.py\nif x:\r\n    «old|new»(\r\n        # first\r\n        a,  # one\r\n        «old|new»(b),  # two\r\n    )\r\n",
            ),
            ("old($$$A)", "neo($$$A, 0)", "== a.js\n«old(a // one\n)|neo(a // one\n, 0)»;\n"),
            (
                "old($A)",
                "if ok:\n    new($A)",
                "== a.py\n«old(['''a\nb''',\n  1])|if ok:\n    new(['''a\nb''',\n      1])»\n",
            ),
            (
                "if ($C) { $$$B }",
                "while ($C) { $$$B }",
                "== a.js\n«if|while» (a) {\n  // why\n  «if|while» (b) {\n    f();\n  }\n}\n",
            ),
        ],
    );
}

#[test]
fn a_structural_replacement_that_would_drop_something_is_refused() {
    assert_refused(
        "ast",
        &[
            ("f($A, $B)", "g($B, $A)", "== a.js\n\nf(a, /* why */ b);\n", "comment at line 2"),
            ("f($A, $B)", "g($A)", "== a.py\nf(a, [\n  1,  # why\n])\n", "comment at line 2"),
            (
                "function $F() { $$$B }",
                "const $F = () => { $$$B }",
                "== a.js\nasync function f() { g(); }\n",
                "`async` at line 1",
            ),
        ],
    );
}

#[test]
fn a_member_changes_where_its_receiver_is_known_or_its_name_is_distinctive() {
    assert_done(
        "symbol",
        &[
            (
                "find_by_email",
                "lookup",
                "== a.py\nclass Users:\n    def @(self): pass\ndef f(users): users.@()\n",
            ),
            (
                "year",
                "built",
                "== car.py\nclass Car:\n    def __init__(self): self.@ = 1\n    def copy(self): return self\n\
            == make.py\nfrom car import Car\nclass Van(Car): pass\nclass Bus(Van): pass\n\
            def make(n):\n    if n: return None\n    return Bus()\nclass Lot:\n    def __init__(self): self.car = Car()\n\
            == b.py\nfrom datetime import date\nfrom make import make, Lot, Car\nc = make(0)\n\
            def f(lot: Lot, o: Car | None, d: date): return c.@, lot.car.@, o.@, Car.copy(c).@, d.year\n",
            ),
            (
                "status",
                "state",
                "== job.js\nexport default class Job { constructor() { this.@ = 1; } }\n\
            == b.js\nimport Job from './job';\nconst make = () => new Job();\nconst r = new Response();\nlog(r.status, make().@);\n",
            ),
            (
                "status",
                "state",
                "== a.ts\ntype U = { @: string };\nfunction f(u: Partial<U>, r: Response): U { return { @: u.@ + r.status }; }\n",
            ),
            (
                "total",
                "sum",
                "== a.js\nconst api = { @() {} };\napi.@();\nfunction A() { this.@ = () => 1; }\nnew A().@();\n",
            ),
            (
                "tv_sec",
                "secs",
                "== a.h\ntypedef struct s { int @; } s_t;\n\
            == a.c\nint f(struct timespec *t, s_t *x) { struct s y = { .@ = 1 }; return t->tv_sec + x->@; }\n",
            ),
            (
                "x",
                "left",
                "== a.c\ntypedef struct { int @; } Point;\nint f(Point *p) { return p->@; }\n",
            ),
            (
                "total",
                "sum",
                "== a.go\npackage a\ntype cart struct { @ int }\nfunc open() (*cart, error) { return nil, nil }\n\
            == b.go\npackage a\nfunc f(d *cart) int { c, _ := open(); return c.@ + d.@ }\n",
            ),
            (
                "size",
                "width",
                "== a.rs\nstruct S { @: u8 }\nimpl S { fn with() -> Self { Self { @: 1 } } }\nfn f<'a>(b: Box<S>, r: &'a S) -> u8 { S::with().@ + b.@ + r.@ }\n",
            ),
        ],
    );
}

#[test]
fn a_member_that_may_be_another_objects_is_refused_with_every_place() {
    assert_refused(
        "symbol",
        &[
            (
                "commit",
                "save",
                "== a.py\nclass R:\n    def __init__(self, conn): self.conn = conn\n    def commit(self): self.conn.commit()\n",
                "a.py:3",
            ),
            (
                "verbose",
                "loud",
                "== a.py\nimport argparse\nclass C: verbose = 0\ndef parse(): return argparse.ArgumentParser().parse_args()\nargs = parse()\nargs.verbose\n",
                "a.py:5",
            ),
            (
                "Car.year",
                "built",
                "== a.py\nclass Car: year = 1\ndef f(today): today.year\n== b.py\ndef g(car): car.year\n",
                "a.py:2, b.py:1. There",
            ),
            (
                "path",
                "place",
                "== a.py\nimport os\nclass J: path = 1\nfor e in os.scandir(): e.path\n",
                "a.py:3",
            ),
            (
                "email",
                "mail",
                "== a.js\nclass U { constructor(d) { this.email = d.email; } }\n",
                "declare the types",
            ),
            (
                "size",
                "width",
                "== a.rs\nstruct S { size: u8 }\nfn f(s: S) { let b = Box::new(s);\nb.size; }\n",
                "a.rs:3",
            ),
            (
                "size",
                "width",
                "== a.ts\nclass A { size = 1 }\nexport { A as Alias };\n== b.ts\nimport { Alias } from './a';\nnew Alias().size;\n",
                "b.ts:2",
            ),
            (
                "isFile",
                "plain",
                "== a.js\nclass D { isFile() {} }\nall.map(e => e.isFile());\n",
                "a.js:2",
            ),
            (
                "dry_run",
                "dry",
                "== a.py\nclass C: dry_run = 0\ndef f(args): args.dry_run\n== b.py\nadd('--dry-run')\n",
                "a.py:2",
            ),
            (
                "list_buckets",
                "all",
                "== a.py\nclass S:\n    def list_buckets(self, s3): s3.list_buckets()\n",
                "a.py:2",
            ),
            (
                "status",
                "state",
                "== a.ts\ninterface U { status: number }\nnew Response('', { status: 200 });\n",
                "a.ts:2",
            ),
            (
                "RED",
                "PINK",
                "== a.py\nfrom enum import Enum\nclass C(Enum):\n    RED = 1\nC['RED']\n",
                "a.py:4",
            ),
            (
                "RED",
                "PINK",
                "== C.java\nenum C { RED }\nclass B { C c = C.valueOf(\"RED\"); }\n",
                "C.java:2",
            ),
        ],
    );
}

#[test]
fn a_structural_replacement_keeps_precedence_and_writes_no_stray_comma() {
    assert_done(
        "ast",
        &[
            (
                "double($A)",
                "$A * 2",
                "== a.py\nz = «double(1 + 2)|(1 + 2) * 2»\r\ny = 1 + «double(x)|x * 2»\r\n«double(x)|(x * 2)».real\r\n",
            ),
            (
                "isSet($A)",
                "$A != null",
                "== a.js\nif (!«isSet(a)|(a != null)») f(«isSet(a ?? b)|(a ?? b) != null»);\n",
            ),
            ("flip($A)", "1 - $A", "== a.py\n«flip(flip(a))|1 - (1 - a)»\n"),
            ("later($A)", "() => $A", "== a.js\nf(«later({ a: 1 })|() => ({ a: 1 })»);\n"),
            ("show($A)", "log('$A', $A)", "== a.py\n«show(a + b)|log('a + b', a + b)»\n"),
            (
                "check($A)",
                "assert!($A > 1, $A)",
                "== a.rs\nfn f() { «check(a && b)|assert!((a && b) > 1, a && b)»; }\n",
            ),
            (
                "old($$$A)",
                "new($$$A, ctx)",
                "== a.py\n«old()|new(ctx)»\n«old(1)|new(1, ctx)»\n«old(1,)|new(1, ctx)»\n",
            ),
            ("old($$$A)", "neo(ctx, $$$A)", "== a.c\nvoid f() { «old()|neo(ctx)»; }\n"),
            ("old($$$A)", "neo(a, $$$A, b)", "== a.js\n«old()|neo(a, b)»;\n"),
        ],
    );
    assert_refused(
        "ast",
        &[
            ("old($A)", "a(); b($A)", "== a.js\n\nx = 1 + old(2);\n", "At line 2"),
            ("old($$$A)", "($$$A, 1)", "== a.py\nx = old()\n", "tuple"),
        ],
    );
}

#[test]
fn a_structural_replacement_names_the_macros_that_it_cannot_see_into() {
    let files = "== a.rs\nfn f() {\n old(2);\n assert_eq!(old(1), 2);\n println!(\"old(1)\");\n}\n== b.c\n#define A old(1)\n";
    let (sandbox, _) = project(files, "", "");
    // The second time, nothing else matches.
    for _ in 0..2 {
        assert_has(&replace(&sandbox, "ast", "old($A)", "neo($A)").stdout, &["a.rs:3, b.c:1"]);
    }
}
