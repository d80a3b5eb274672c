//! Fuzzes the parser that `PARSER` names, after putting its seeds in the folder `CORPUS`.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use stepglass::fuzz::Parser;

static PARSER: LazyLock<&Parser> = LazyLock::new(|| Parser::named(&env::var("PARSER").unwrap()));

fn sow() {
    let Some(corpus) = env::var_os("CORPUS") else { return };
    for (number, seed) in PARSER.seeds().iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| (PARSER.read)(bytes));
