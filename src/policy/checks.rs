//! Recognises the commands that test, build or lint a project, by their words and the project's files.

use std::path::Path;

use crate::os;
use crate::plain::is_listed;
use crate::shell::{self, Command, Prefix};

/// Commands, with a comma between any two, and the files of which the project has one if they are its own.
type Runners = [(&'static str, &'static str)];

#[rustfmt::skip]
const TESTS: &Runners = &[
    ("pytest,py.test,python -m pytest,python -m unittest", ""),
    ("tox,python -m tox", "tox.ini tox.toml pyproject.toml setup.cfg"),
    ("nox", "noxfile.py"),
    ("hatch test", "pyproject.toml hatch.toml"),
    ("python manage.py test,manage.py test", "manage.py"),
    ("cargo test,cargo nextest run", "Cargo.toml"),
    ("go test", "go.mod go.work"),
    ("npm test,npm t,npm run test,pnpm test,pnpm run test,yarn test,yarn run test,bun test,\
        bun run test,jest,vitest run,vitest,mocha,ava,playwright test,node --test", "package.json"),
    ("deno test", "deno.json deno.jsonc"),
    ("make test,make tests,make check", "Makefile makefile GNUmakefile"),
    ("just test", "justfile Justfile .justfile"),
    ("ctest", "CMakeLists.txt"),
    ("meson test", "meson.build"),
    ("bazel test", "MODULE.bazel WORKSPACE WORKSPACE.bazel"),
    ("mvn test,mvn -q test,mvnw test,mvnw -q test", "pom.xml"),
    ("gradle test,gradlew test", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts"),
    ("sbt test", "build.sbt"),
    ("rspec,rake test,rake spec,rails test", "Gemfile Rakefile"),
    ("phpunit,pest,composer test,php artisan test", "composer.json"),
    ("mix test", "mix.exs"),
    ("swift test", "Package.swift"),
    ("dart test,flutter test", "pubspec.yaml"),
    ("zig build test", "build.zig"),
    ("cabal test,stack test,dotnet test", ""),
];

#[rustfmt::skip]
const BUILDS: &Runners = &[
    ("cargo build,cargo check,cargo clippy,cargo fmt,cargo doc", "Cargo.toml"),
    ("go build,go vet", "go.mod go.work"),
    ("npm run build,npm run lint,pnpm build,pnpm lint,yarn build,yarn lint,tsc,eslint,prettier", "package.json"),
    ("ruff,mypy,pyright,ty check,flake8,pylint,black,python -m ruff,python -m mypy,python -m py_compile", ""),
];

/// What may stand before a runner, to start it in the project's environment.
const LAUNCHERS: &str = "uv run,poetry run,pipenv run,pdm run,hatch run,pixi run,bundle exec,\
    npx,bunx,pnpm exec";
const LAUNCHER_SWITCHES: &str = "-q --quiet --frozen --locked --no-sync --all-extras --dev";
const LAUNCHER_OPTIONS: &str = "--extra --group";
const VARIABLES: &str = "CI NO_COLOR FORCE_COLOR PYTHONPATH PYTHONDONTWRITEBYTECODE PYTHONWARNINGS \
    DJANGO_SETTINGS_MODULE RUST_BACKTRACE RUST_LOG NODE_ENV RAILS_ENV MIX_ENV CGO_ENABLED";
const MAKEFILE_BYTES: usize = 256 << 10;

/// The first words of `command`, if they start the tests of the project at `root` from `folder`.
pub fn test_prefix(command: &Command, folder: &Path, root: &Path) -> Option<Prefix> {
    prefix(TESTS, command, folder, root)
}

/// The same for a build, a linter or a formatter.
pub fn build_prefix(command: &Command, folder: &Path, root: &Path) -> Option<Prefix> {
    prefix(BUILDS, command, folder, root)
}

/// All the words of `command`, if it enters a Python environment, as is often done before the tests.
pub fn activation(command: &Command, folder: &Path) -> Option<Prefix> {
    let [script] = command.arguments() else { return None };
    let environment = folder.join(script.text.strip_suffix("bin/activate")?);
    let enters = is_listed("source .", command.name()) && environment.join("pyvenv.cfg").is_file();
    enters.then(|| shell::join(command.texts()).try_into().ok())?
}

fn prefix(runners: &Runners, command: &Command, folder: &Path, root: &Path) -> Option<Prefix> {
    let texts = command.texts();
    let words = Vec::from_iter(texts.iter().map(String::as_str));
    let (name, arguments) = without_launcher(&words).split_first()?;
    let own = [&[program(name)?], arguments].concat();
    let length = runners.iter().find_map(|(commands, files)| {
        let length = commands.split(',').find_map(|runner| length_in(&own, runner))?;
        let folders = folder.ancestors().take_while(|above| above.starts_with(root));
        let mut paths = folders.flat_map(|above| files.split(' ').map(|file| above.join(file)));
        (files.is_empty() || paths.any(|path| defines(&path, &own))).then_some(length)
    })?;
    shell::join(words.get(..words.len() - own.len() + length)?).try_into().ok()
}

/// How many words `runner` has, if `words` start with them. A script such as `test:unit` counts as `test`.
fn length_in(words: &[&str], runner: &str) -> Option<usize> {
    let mut given = words.iter().map(|word| if word.starts_with("test:") { "test" } else { word });
    runner.split(' ').all(|word| given.next() == Some(word)).then(|| runner.split(' ').count())
}

/// `words` from the runner on, without the variables, the time limit and the launcher before it.
fn without_launcher<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    let is_set = |word: &str| word.split_once('=').is_some_and(|set| is_listed(VARIABLES, set.0));
    loop {
        let launcher = LAUNCHERS.split(',').find_map(|launcher| length_in(words, launcher));
        words = match (words, launcher) {
            (_, Some(length)) => words.get(length..).unwrap_or_default(),
            ([word, rest @ ..], _) if is_set(word) || is_listed(LAUNCHER_SWITCHES, word) => rest,
            ([word, _, rest @ ..], _)
                if *word == "timeout" || is_listed(LAUNCHER_OPTIONS, word) =>
            {
                rest
            }
            _ => return words,
        };
    }
}

/// The program that `word` names, if it is on the `PATH`, in the current folder or in one of programs.
fn program(word: &str) -> Option<&str> {
    let (folder, name) = word.rsplit_once('/').unwrap_or((".", word));
    let is_python =
        name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.') == "python";
    (folder == "." || folder.ends_with("bin")).then_some(if is_python { "python" } else { name })
}

/// Whether the file at `path` is there and, if `words` name a target or a script of it, has that.
fn defines(path: &Path, words: &[&str]) -> bool {
    let text = || {
        String::from_utf8_lossy(&os::read_start(path, MAKEFILE_BYTES).unwrap_or_default())
            .into_owned()
    };
    match words {
        ["make" | "just", target, ..] => text()
            .lines()
            .any(|line| line.split([':', ' ']).next() == Some(target) && line.contains(':')),
        ["npm" | "pnpm" | "yarn", ..] => text().contains("\"scripts\""),
        _ => path.is_file(),
    }
}
