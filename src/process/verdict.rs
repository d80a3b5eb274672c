//! Finds the summaries that test runners print. It sees each line of a command's output once, so
//! the verdict does not depend on the exit status, or on what of the output is kept.

use crate::bus::TestRun;

/// No summary is longer than this.
const LONGEST_LINE: usize = 300;

/// What the lines so far have said of tests.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    /// The sum of the summaries, since one command may run several suites.
    total: Option<TestRun>,
    /// The lines of `cargo test`. nextest quotes these for a failure, and then sums up by itself.
    cargo: Option<TestRun>,
    go_tests: Option<TestRun>,
    go_packages: Option<TestRun>,
    /// The number in unittest's `Ran 5 tests`, until the line with the result has come.
    ran: Option<u32>,
    /// The files that jest or vitest say have failed. One that does not load has no failed test.
    failed_files: u32,
    /// Lines such as `3 failed`, which count only if a line that is clearly a runner's follows.
    unconfirmed: TestRun,
}

impl Verdict {
    pub fn result(self) -> Option<TestRun> {
        let go = match (self.go_tests, self.go_packages) {
            // Tests that pass are named only with -v.
            (Some(tests), packages) if tests.passed > 0 || packages.is_none() => {
                let failed = tests.failed.max(packages.map_or(0, |packages| packages.failed));
                Some(TestRun { failed, ..tests })
            }
            (_, packages) => packages.map(|counts| TestRun { packages: true, ..counts }),
        };
        [self.total, self.cargo, go].into_iter().flatten().reduce(|mut sum, run| {
            sum += run;
            sum
        })
    }

    pub fn read(&mut self, whole: &str) {
        if whole.len() > LONGEST_LINE {
            return;
        }
        let line = whole.trim_matches(|sign: char| sign == '=' || sign.is_ascii_whitespace());
        let (first, rest) = split_word(line);
        match first {
            "test" => add(&mut self.cargo, rest.strip_prefix("result: ").and_then(cargo)),
            "Summary" if let Some(run) = nextest(rest) => {
                self.cargo = None;
                add(&mut self.total, Some(run));
            }
            "---" if whole.starts_with('-') => add(&mut self.go_tests, go_test(rest)),
            // deno.
            "ok" | "FAILED" if rest.starts_with('|') => add(&mut self.total, counts(rest)),
            "ok" | "FAIL" => add(&mut self.go_packages, go_package(first == "ok", rest)),
            "Ran" => self.read_ran(rest),
            "OK" | "FAILED" => add(&mut self.total, ending(first == "OK", rest, self.ran.take())),
            "Test" if rest.starts_with("Suites:") || rest.starts_with("Files ") => {
                self.failed_files = counts(split_word(rest).1).map_or(0, |files| files.failed)
            }
            "Tests:" if rest.contains("Assertions:") => add(&mut self.total, counts(line)),
            "Tests" | "[INFO]" | "[WARNING]" | "[ERROR]" if line.contains("Tests run: ") => {
                add(&mut self.total, maven(line))
            }
            "Tests:" | "Tests" => self.read_jest(rest),
            // node --test, and other runners that speak TAP.
            "#" | "ℹ" if is_pair(rest, "pass fail cancelled skipped todo") => {
                add(&mut self.total, counts(rest))
            }
            // dotnet test.
            "Passed!" | "Failed!" => add(&mut self.total, rest.strip_prefix('-').and_then(counts)),
            "no" if rest.starts_with("tests ran in ") => {
                add(&mut self.total, Some(TestRun::default()))
            }
            _ if rest.is_empty() || !first.starts_with(|sign: char| sign.is_ascii_digit()) => {}
            _ if first.ends_with('%') => add(&mut self.total, ctest(rest)),
            _ => self.read_numbered(line, rest),
        }
    }

    /// Reads `5 tests in 0.1s` of unittest, or `5 tests across 2 files` of bun.
    fn read_ran(&mut self, text: &str) {
        let (count, rest) = split_word(text);
        match split_word(rest.trim_start_matches("test").trim_start_matches('s').trim_start()).0 {
            "in" => self.ran = count.parse().ok(),
            "across" => add(&mut self.total, Some(std::mem::take(&mut self.unconfirmed))),
            _ => {}
        }
    }

    /// Reads what follows `Tests` in the summary of jest or vitest.
    fn read_jest(&mut self, text: &str) {
        let is_empty = text == "0 total" || text == "no tests";
        let is_summary = text.ends_with(" total") || text.ends_with(')');
        let run = counts(text).filter(|_| is_summary).or(is_empty.then(TestRun::default));
        let failed_files = std::mem::take(&mut self.failed_files);
        add(
            &mut self.total,
            run.map(|run| TestRun { failed: run.failed.max(failed_files), ..run }),
        );
    }

    /// Reads a `line` that has a number first, and then `rest`.
    fn read_numbered(&mut self, line: &str, rest: &str) {
        let (word, after) = split_word(rest);
        let is_timed = after.starts_with('(') && after.ends_with(')');
        match word.trim_end_matches(',') {
            // mocha.
            "passing" if is_timed => add(&mut self.total, counts(line)),
            "failing" if after.is_empty() => add(&mut self.total, counts(line)),
            "pending" if after.is_empty() && self.total.is_some() => {
                add(&mut self.total, counts(line))
            }
            // playwright and bun.
            "passed" if is_timed => {
                add(&mut self.total, counts(line));
                add(&mut self.total, Some(std::mem::take(&mut self.unconfirmed)));
            }
            "pass" | "fail" | "skip" | "failed" | "skipped" if after.is_empty() => {
                self.unconfirmed += counts(line).unwrap_or_default()
            }
            // rspec, minitest, jasmine, ExUnit and gradle.
            word if is_test_noun(word)
                && (after.contains(" failure") || after.starts_with("completed, ")) =>
            {
                add(&mut self.total, counts(line))
            }
            _ => add(&mut self.total, pytest(line)),
        }
    }
}

fn add(sum: &mut Option<TestRun>, run: Option<TestRun>) {
    if let Some(run) = run {
        *sum.get_or_insert_default() += run;
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn is_test_noun(word: &str) -> bool {
    matches!(word.trim_end_matches('s'), "test" | "doctest" | "example" | "spec" | "run")
}

/// Whether `text` is one of the `labels` and a number.
fn is_pair(text: &str, labels: &str) -> bool {
    let (label, number) = split_word(text);
    number.parse::<u32>().is_ok() && crate::plain::is_listed(labels, label)
}

fn is_seconds(word: &str) -> bool {
    word.strip_suffix('s').is_some_and(|number| number.parse::<f64>().is_ok())
}

/// Reads a list of counts, each like `3 passed`, `Failures: 1` or `errors=2`. Where the list says
/// how many tests there are, the rest of them have passed. Returns `None` if it has no known count.
fn counts(list: &str) -> Option<TestRun> {
    let (mut run, mut all) = (None, 0u32);
    for item in list.split([',', ';', '|']) {
        let mut words = item.split([' ', ':', '=', '.']).filter(|word| !word.is_empty());
        let Some((one, other)) = words.next().zip(words.next()) else { continue };
        let (count, label) = match (one.parse::<u32>(), other.parse::<u32>()) {
            (Ok(count), _) => (count, other.to_ascii_lowercase()),
            (_, Ok(count)) => (count, one.to_ascii_lowercase()),
            _ => continue,
        };
        let mut counted = TestRun::default();
        match label.as_str() {
            "passed" | "pass" | "passing" | "xpassed" => counted.passed = count,
            "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
            | "timed" | "exec" | "cancelled" => counted.failed = count,
            "skipped" | "skip" | "skips" | "ignored" | "pending" | "todo" | "xfailed" => {
                counted.skipped = count
            }
            "deselected" => {}
            noun if is_test_noun(noun) => all = all.saturating_add(count),
            _ => continue,
        }
        add(&mut run, Some(counted));
    }
    run.map(|run| out_of(all, run))
}

/// Counts as passed those of `all` tests that `run` says nothing else of.
fn out_of(all: u32, run: TestRun) -> TestRun {
    let rest = all.saturating_sub(run.failed).saturating_sub(run.skipped);
    TestRun { passed: run.passed.max(rest), ..run }
}

/// Reads `1 failed, 48 passed in 0.34s`.
fn pytest(line: &str) -> Option<TestRun> {
    let (list, time) = line.rsplit_once(" in ")?;
    counts(list).filter(|_| is_seconds(split_word(time).0) && !list.contains(" test"))
}

/// Reads `ok. 3 passed; 0 failed; 1 ignored; …`.
fn cargo(text: &str) -> Option<TestRun> {
    counts(text.split_once(". ")?.1)
}

/// Reads `[ 0.017s] 3 tests run: 2 passed, 1 failed, 0 skipped`.
fn nextest(text: &str) -> Option<TestRun> {
    counts(text.strip_prefix('[')?.split_once(" run: ")?.1)
}

/// Reads `FAIL: TestSum (0.00s)`.
fn go_test(text: &str) -> Option<TestRun> {
    let label = ["PASS: ", "FAIL: ", "SKIP: "].iter().position(|label| text.starts_with(label))?;
    let [passed, failed, skipped] = [0, 1, 2].map(|index| u32::from(index == label));
    Some(TestRun { passed, failed, skipped, ..TestRun::default() })
}

/// Reads `example.com/shop 0.01s`, after `ok` or `FAIL`.
fn go_package(is_ok: bool, text: &str) -> Option<TestRun> {
    let (note, _) = split_word(split_word(text).1);
    let is_summary = is_seconds(note) || ["(cached)", "[build", "[setup"].contains(&note);
    is_summary.then(|| TestRun { passed: is_ok.into(), failed: (!is_ok).into(), ..<_>::default() })
}

/// Reads what follows `OK` or `FAILED`: `(failures=1)` of unittest, which `ran` so many tests, or
/// `(5 tests, 7 assertions)` of PHPUnit.
fn ending(is_ok: bool, text: &str, ran: Option<u32>) -> Option<TestRun> {
    let run = counts(text.trim_matches(['(', ')']));
    let Some(ran) = ran else { return run.filter(|_| text.contains(" assertion")) };
    let run = run.unwrap_or_default();
    Some(out_of(ran, TestRun { failed: run.failed.max((!is_ok).into()), ..run }))
}

/// Reads `Tests run: 5, Failures: 1, Errors: 0, Skipped: 0`. The line for one class has its time too.
fn maven(line: &str) -> Option<TestRun> {
    counts(line.split_once("Tests ")?.1).filter(|_| !line.contains("Time elapsed"))
}

/// Reads `tests passed, 1 tests failed out of 5`.
fn ctest(text: &str) -> Option<TestRun> {
    let (failed, all) = text.strip_prefix("tests passed, ")?.split_once(" tests failed out of ")?;
    Some(out_of(all.parse().ok()?, TestRun { failed: failed.parse().ok()?, ..TestRun::default() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(output: &str) -> Option<String> {
        let mut verdict = Verdict::default();
        output.split_inclusive('\n').for_each(|line| verdict.read(line));
        verdict.result().map(TestRun::describe)
    }

    #[test]
    fn the_summaries_of_the_common_runners_are_read() {
        let some_fail = "1 failed, 4 passed";
        let some_skip = "1 failed, 4 passed, 2 skipped";
        #[rustfmt::skip]
        let cases = [
            ("FAILED t.py::a - 1 != 2\n1 failed, 4 passed in 0.34s", some_fail),
            ("==== 1 error, 4 passed, 2 skipped, 3 warnings in 65.20s (0:01:05) ====", some_skip),
            ("=== no tests ran in 0.01s ===", "no tests ran"),
            ("Ran 7 tests in 0.001s\n\nFAILED (errors=1, skipped=2)", some_skip),
            ("Ran 1 test in 0.001s\n\nOK", "1 passed"),
            ("test result: ok. 3 passed; 0 failed; 2 ignored; 0 measured; 9 filtered out; finished in 0.01s\n\
              test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out", some_skip),
            ("  test result: FAILED. 0 passed; 1 failed; 0 ignored\n\
              Summary [   0.017s] 5 tests run: 4 passed (1 slow, 1 leaky), 1 timed out, 2 skipped", some_skip),
            ("--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\tshop/cart\t0.003s\nok  \tshop/api\t(cached)\n?   \tshop\t[no test files]", "packages: 1 failed, 1 passed"),
            ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\nok  \ta\t0.1s\nFAIL\tb [build failed]", "1 failed, 1 passed"),
            ("Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 4 passed, 7 total", some_skip),
            ("Test Suites: 1 failed, 1 total\nTests:       0 total", "1 failed"),
            (" Test Files  1 failed | 1 passed (2)\n      Tests  4 passed (4)", some_fail),
            ("  4 passing (12ms)\n  2 pending\n  1 failing\n\n  1) adds:", some_skip),
            ("ℹ tests 5\nℹ suites 0\nℹ pass 4\nℹ fail 1\nℹ cancelled 0\nℹ duration_ms 51.2", some_fail),
            ("ok 1 - adds\n# tests 7\n# pass 4\n# fail 1\n# skipped 2", some_skip),
            ("7 examples, 1 failure, 2 pending", some_skip),
            ("0 examples, 0 failures, 1 error occurred outside of examples", "1 failed"),
            ("7 runs, 9 assertions, 0 failures, 1 errors, 2 skips", some_skip),
            ("2 doctests, 3 tests, 1 failure", some_fail),
            ("5 tests completed, 1 failed", some_fail),
            ("[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s\n\
              [ERROR] Tests run: 7, Failures: 1, Errors: 0, Skipped: 2", some_skip),
            ("Failed!  - Failed:     1, Passed:     4, Skipped:     2, Total:     7, Duration: 9 ms", some_skip),
            ("Tests: 5, Assertions: 7, Failures: 1.", some_fail),
            ("OK (5 tests, 7 assertions)", "5 passed"),
            ("80% tests passed, 1 tests failed out of 5", some_fail),
            (" 4 pass\n 1 fail\n 9 expect() calls\nRan 5 tests across 2 files. [12.00ms]", some_fail),
            ("FAILED | 4 passed | 1 failed (12ms)", some_fail),
            ("  1 failed\n    a.spec.ts:3:1 › adds\n  4 passed (2.1s)", some_fail),
        ];
        for (output, wanted) in cases {
            assert_eq!(verdict(output).as_deref(), Some(wanted), "{output}");
        }
    }

    #[test]
    fn other_output_has_no_verdict() {
        for output in [
            "      3 failed\n      9 passed\n      2 pending",
            "Found 1 error in 2 files\n1 error in 2 files",
            "log.txt:9:1 failed, 4 passed in 0.34s",
            "OK\nFAILED (see above)\nok then\nFAIL src/a.test.js (5.1 s)",
            "Tests are 2 failed\nTests: see 3 failed ones\n# fail early\n--- a/file",
            "99999999999999999999 passed in 1s",
        ] {
            assert_eq!(verdict(output), None, "{output}");
        }
    }
}
