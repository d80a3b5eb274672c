//! The names of a GGUF model that is split over several files, as in `big-00002-of-00003.gguf`.

/// A split model, known by the name of any of its parts.
pub struct Split<'a> {
    /// What all the names start with.
    pub stem: &'a str,
    count: u16,
}

impl<'a> Split<'a> {
    /// The model that `name` is a part of, if it is named as one.
    pub fn of(name: &'a str) -> Option<Self> {
        let (start, count) = name.strip_suffix(".gguf")?.rsplit_once("-of-")?;
        let (stem, number) = start.rsplit_once('-')?;
        let read = |digits: &str| digits.parse::<u16>().ok().filter(|_| digits.len() == 5);
        let count = read(count)?;
        (1..=count).contains(&read(number)?).then_some(Self { stem, count })
    }

    /// The names of all its parts, in order.
    pub fn names(&self) -> impl Iterator<Item = String> {
        (1..=self.count)
            .map(|number| format!("{}-{number:05}-of-{:05}.gguf", self.stem, self.count))
    }
}
