//! Programs in sed, awk and make that are given on a command line, and can write or run something.

/// sed's long flags that take no value.
const SED_SWITCHES: &str = "--quiet --silent --regexp-extended --null-data --separate --in-place";

/// The scripts among sed's `arguments`, each with its place. `None` if a flag leaves that unclear.
pub fn of_sed(arguments: &[String]) -> Option<Vec<(usize, &str)>> {
    let (mut scripts, mut operands) = (Vec::new(), Vec::new());
    let mut words = arguments.iter().map(String::as_str).enumerate();
    while let Some((index, word)) = words.next() {
        let flag = word.strip_prefix('-');
        match flag.map(|flag| flag.trim_start_matches(['n', 'E', 'r', 's', 'u', 'z'])) {
            // BSD's sed takes an empty word after -i.
            None if word.is_empty() => {}
            None => operands.push((index, word)),
            Some("e" | "-expression") => scripts.push(words.next()?),
            Some(rest) if rest.is_empty() || rest.starts_with('i') => {}
            Some(_) if crate::plain::is_listed(SED_SWITCHES, word) => {}
            Some(rest) => {
                scripts.push((index, rest.strip_prefix('e').or(rest.strip_prefix("-expression="))?))
            }
        }
    }
    if scripts.is_empty() {
        scripts.extend(operands.first());
    }
    Some(scripts)
}

/// Whether `script` has nothing but addresses and the commands that select, print and replace.
pub fn is_plain_sed(script: &str) -> bool {
    let mut rest = Some(script);
    while let Some(text) = rest.filter(|text| !text.is_empty()) {
        let mut characters = text.chars();
        rest = match characters.next() {
            Some('/') => after_part(characters.as_str(), '/', true),
            Some('s' | 'y') => characters.next().and_then(|delimiter| {
                let replacement = after_part(characters.as_str(), delimiter, true)?;
                Some(after_part(replacement, delimiter, false)?.trim_start_matches(['g', 'i', 'm']))
            }),
            Some(other) if "0123456789$,~+!IM;{} \t\npPdDqQnNgGhHxlz=".contains(other) => {
                Some(characters.as_str())
            }
            _ => None,
        };
    }
    rest.is_some()
}

/// What follows the next `delimiter`. In a pattern's brackets seds disagree on whether one counts.
fn after_part(text: &str, delimiter: char, is_pattern: bool) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            end if end == delimiter => return Some(characters.as_str()),
            '\\' => drop(characters.next()),
            '[' if is_pattern => {
                characters = after_brackets(characters.as_str(), delimiter)?.chars()
            }
            _ => {}
        }
    }
}

/// What follows the `]` that closes a pattern's brackets. `None` if seds may disagree on that.
fn after_brackets(text: &str, delimiter: char) -> Option<&str> {
    let text = text.strip_prefix('^').unwrap_or(text);
    let mut rest = text.strip_prefix(']').unwrap_or(text);
    while !rest.starts_with(']') {
        rest = match rest.strip_prefix("[:") {
            Some(class) => class.trim_start_matches(char::is_alphabetic).strip_prefix(":]")?,
            None if rest.starts_with("[.") || rest.starts_with("[=") => return None,
            None => rest.strip_prefix(|other| other != delimiter)?,
        };
    }
    rest.strip_prefix(']')
}

/// Whether `program` has no command, pipe, extension or redirected output.
pub fn is_plain_awk(program: &str) -> bool {
    let redirects = program.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
    let is_separator = matches!(program, "|" | "-F|");
    let pipes = !is_separator && program.replace("||", "").contains('|');
    !(redirects || pipes || program.contains("system") || program.contains('@'))
}

/// Whether `argument` sets a variable of make's to what may be a program, as `CC=other` does.
pub fn is_make_override(argument: &str) -> bool {
    let value = argument.split_once('=').filter(|_| !argument.starts_with('-'));
    value.is_some_and(|(name, value)| name.ends_with('!') || value.parse::<u32>().is_err())
}
