//! Jupyter notebooks: read as cells, and changed by splicing into their JSON, so that all else keeps its bytes.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::matching::{self, EditRequest, Edited, Miss};
use super::{FileShifts, Refusal, shifts};
use crate::plain;
use crate::workspace::{ProjectPath, Text};

const OUTPUT_BYTES: usize = 1500;
/// What a read shows where a picture's data is written into a text.
const LEFT_OUT_DATA: &str = ";base64,…";
/// What a read ends with.
pub const HOW_TO_EDIT: &str = "[edit_file takes `old` and `new` as the cells show them. For a whole cell, give `cell` (its number), \
    `new`, and `cell_action`: replace, delete, or insert (after that cell, with `cell_type`).]";

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum CellAction {
    Replace,
    Insert,
    Delete,
}

pub struct Notebook<'a> {
    text: &'a Text,
    json: &'a str,
    list: &'a RawValue,
    cells: Vec<(&'a RawValue, Cell<'a>)>,
    has_ids: bool,
}

#[derive(Deserialize)]
struct Top<'a> {
    #[serde(borrow)]
    cells: &'a RawValue,
    #[serde(default)]
    nbformat_minor: u32,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    id: Option<String>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(borrow, default)]
    outputs: Vec<&'a RawValue>,
}

pub fn is_named_so(path: &str) -> bool {
    path.ends_with(".ipynb")
}

/// Refuses to make a notebook, or leave one, that Jupyter could not open.
pub fn check_kept(path: &ProjectPath, before: Option<&Text>, after: &Text) -> Result<(), Refusal> {
    let is_sound = |text| Notebook::parse(path.as_str(), text).is_some();
    if is_named_so(path.as_str()) && before.is_none_or(is_sound) && !is_sound(after) {
        return Err(Refusal(format!(
            "Not written: {path} would not be valid JSON with a list of cells. Change a cell's text with edit_file."
        )));
    }
    Ok(())
}

/// Makes the edit in the cells of `text`. It is `None` if that is no notebook, or if only its JSON has the old text.
pub fn edit(
    path: &ProjectPath,
    text: &Text,
    wanted: &EditRequest,
    cell: Option<usize>,
) -> Option<Result<Edited, Refusal>> {
    let notebook = Notebook::parse(path.as_str(), text)?;
    let wanted = EditRequest { within: None, ..*wanted };
    let sources = Vec::from_iter(
        notebook
            .cells
            .iter()
            .map(|(_, cell)| Text::decode(joined(&cell.source()).as_bytes()).unwrap_or_default()),
    );
    let sources = Vec::from_iter(
        (1..).zip(sources).filter(|(number, _)| cell.is_none_or(|cell| cell == *number)),
    );
    let has_exact = sources.iter().any(|(_, source)| !source.find(wanted.old).0.is_empty());
    let candidates =
        sources.iter().filter(|(_, source)| !has_exact || !source.find(wanted.old).0.is_empty());
    let mut found: Vec<(usize, _)> =
        candidates.map(|(number, source)| (*number, matching::edit(source, &wanted))).collect();
    found.retain(|(_, result)| !matches!(result, Err(Miss::Nowhere | Miss::Nesting)));
    let refuse = |why: String| Some(Err(Refusal(why)));
    let numbers = found.iter().map(|(number, _)| number).join(", ");
    let several = format!(
        "`old` occurs more than once in {path}, in cell {numbers}. Add neighbouring lines to make it unique, or set `all`."
    );
    match found.len() {
        0 if let Some(cell) = cell => {
            return refuse(format!("`old` was not found in cell {cell} of {path}."));
        }
        0 if text.find(wanted.old).0.is_empty() => {
            return refuse(format!(
                "`old` was not found in any one cell of {path}. Read it, and copy a cell's text exactly."
            ));
        }
        0 => return None,
        2.. if !wanted.all => return refuse(several),
        _ => {}
    }
    let (mut pieces, mut all) = (Vec::new(), super::Repairs::default());
    for (number, result) in found {
        match result {
            Ok(Edited { text, repairs }) => {
                pieces.push(notebook.new_source(&notebook.cells[number - 1].1, &text.lossy()));
                all.extend(repairs);
            }
            Err(Miss::Unsafe(cause)) => return refuse(format!("{path} was not changed. {cause}")),
            Err(_) => return refuse(several),
        }
    }
    Some(Ok(Edited { text: text.replaced(&pieces), repairs: all }))
}

impl Cell<'_> {
    fn source(&self) -> Value {
        serde_json::from_str(self.source.get()).unwrap_or_default()
    }
}

impl<'a> Notebook<'a> {
    /// Reads the file at `path`, if it is a notebook of format 4.
    pub fn parse(path: &str, text: &'a Text) -> Option<Self> {
        let json = str::from_utf8(text.body()).ok().filter(|_| is_named_so(path))?;
        let top: Top = serde_json::from_str(json).ok()?;
        let raw: Vec<&RawValue> = serde_json::from_str(top.cells.get()).ok()?;
        let cells = raw.into_iter().map(|raw| Some((raw, serde_json::from_str(raw.get()).ok()?)));
        Some(Self {
            text,
            json,
            list: top.cells,
            cells: cells.collect::<Option<_>>()?,
            has_ids: top.nbformat_minor >= 5,
        })
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The cells and their outputs as text. Pictures and other data are only named.
    pub fn render(&self) -> String {
        let mut text = String::new();
        for (number, (_, cell)) in (1..).zip(&self.cells) {
            let (kind, source) = (plain::one_line(&cell.cell_type, 20), joined(&cell.source()));
            text += &format!("[cell {number}: {kind}]\n{}\n", without_inline_data(&source));
            let outputs =
                cell.outputs.iter().filter_map(|raw| serde_json::from_str(raw.get()).ok());
            let outputs = outputs.map(|output| describe_output(&output)).join("\n");
            if !outputs.trim().is_empty() {
                text += &format!(
                    "[output of cell {number}]\n{}\n",
                    plain::ends(&outputs, OUTPUT_BYTES)
                );
            }
        }
        text
    }

    /// The notebook with a whole cell replaced, deleted, or inserted after `cell`.
    pub fn with_cell(
        &self,
        action: CellAction,
        number: usize,
        kind: Option<&str>,
        new: Option<&str>,
    ) -> Result<Text, String> {
        let (count, lowest) = (self.cells.len(), usize::from(action != CellAction::Insert));
        if !(lowest..=count).contains(&number) {
            return Err(format!("Give `cell` as a number from {lowest} to {count}."));
        } else if new.is_some_and(|new| new.contains(LEFT_OUT_DATA)) {
            return Err("`new` has the … that stands for a picture's data. Change only the other text, with `old` and `new`.".into());
        }
        let place = |number: usize| self.place(self.cells[number - 1].0);
        let new =
            new.filter(|_| action != CellAction::Delete).ok_or("Give the cell's text as `new`.");
        let piece = match action {
            CellAction::Delete if number < count => {
                (place(number).start..place(number + 1).start, String::new())
            }
            CellAction::Delete if number > 1 => {
                (place(number - 1).end..place(number).end, String::new())
            }
            CellAction::Delete => (self.place(self.list), "[]".into()),
            CellAction::Replace => match (&self.cells[number - 1].1, kind) {
                (own, Some(kind)) if kind != own.cell_type => {
                    (place(number), self.new_cell(kind, new?, Some(own))?)
                }
                (own, _) => self.new_source(own, new?),
            },
            CellAction::Insert => {
                let (cell, gap) =
                    (self.new_cell(kind.unwrap_or("code"), new?, None)?, self.line_break(2));
                match number {
                    _ if count == 0 => {
                        (self.place(self.list), format!("[{gap}{cell}{}]", self.line_break(1)))
                    }
                    0 => (place(1).start..place(1).start, format!("{cell},{gap}")),
                    _ => (place(number).end..place(number).end, format!(",{gap}{cell}")),
                }
            }
        };
        Ok(self.text.replaced(&[piece]))
    }

    /// The number of the cell that is named by its id, by its number, or as `cell-0` for the first.
    pub fn number_of(&self, name: &str) -> Option<usize> {
        let by_id = self.cells.iter().position(|(_, cell)| cell.id.as_deref() == Some(name));
        let by_number = name.parse().ok().filter(|number| *number <= self.cells.len());
        by_number
            .or_else(|| by_id.or_else(|| name.strip_prefix("cell-")?.parse().ok())?.checked_add(1))
    }

    /// Where the cell with this `number` is in a `later` version, unless it has been changed or deleted there.
    pub fn follow(&self, number: usize, later: &Notebook) -> Option<usize> {
        let Some(index) = number.checked_sub(1) else { return Some(0) };
        let [old, new] = [&self.cells, &later.cells]
            .map(|cells| Vec::from_iter(cells.iter().map(|(raw, _)| raw.get())));
        let edits = shifts::between_items(&old, &new);
        // A cell that has been edited in its place is still that cell.
        let edits = edits.into_iter().filter(|edit| edit.old.len() != edit.new.len());
        Some(FileShifts::default().then(edits.collect()).follow(index..number)?.end)
    }

    fn place(&self, raw: &RawValue) -> Range<usize> {
        let start = raw.get().as_ptr().addr() - self.json.as_ptr().addr();
        start..start + raw.get().len()
    }

    /// The file's unit of indentation, unless it is all on one line.
    fn unit(&self) -> Option<&'a str> {
        let (_, line) = self.json[..self.place(self.list).start].rsplit_once('\n')?;
        Some(&line[..line.len() - line.trim_start().len()])
    }

    /// What starts a new line that is nested so deep.
    fn line_break(&self, depth: usize) -> String {
        self.unit().map_or(String::new(), |unit| format!("\n{}", unit.repeat(depth)))
    }

    /// The splice that gives `cell` the text `new`. A line that stays keeps its very spelling.
    fn new_source(&self, cell: &Cell, new: &str) -> (Range<usize>, String) {
        let Ok(lines) = serde_json::from_str::<Vec<&RawValue>>(cell.source.get()) else {
            return (self.place(cell.source), json!(new).to_string());
        };
        let decoded =
            lines.iter().filter_map(|raw| Some((serde_json::from_str(raw.get()).ok()?, raw.get())));
        let spelled: HashMap<String, &str> = decoded.collect();
        let spell = |line| {
            self.line_break(4) + spelled.get(line).copied().unwrap_or(&json!(line).to_string())
        };
        let end = if new.is_empty() { String::new() } else { self.line_break(3) };
        (
            self.place(cell.source),
            format!("[{}{end}]", new.split_inclusive('\n').map(spell).join(",")),
        )
    }

    fn new_cell(&self, kind: &str, source: &str, old: Option<&Cell>) -> Result<String, String> {
        if !plain::is_listed("code markdown raw", kind) {
            return Err("`cell_type` is code, markdown or raw.".into());
        }
        let fresh = || {
            blake3::hash(&[self.text.body(), source.as_bytes()].concat()).to_hex()[..8].to_owned()
        };
        let lines = Vec::from_iter(source.split_inclusive('\n'));
        let id = old.and_then(|old| old.id.clone()).or_else(|| self.has_ids.then(fresh));
        let metadata =
            old.and_then(|old| serde_json::from_str(old.metadata?.get()).ok()).unwrap_or(json!({}));
        let mut cell = json!({"cell_type": kind, "execution_count": null, "id": id, "metadata": metadata, "outputs": [], "source": lines});
        if let Some(fields) = cell.as_object_mut() {
            fields.retain(|name, value| match name.as_str() {
                "execution_count" | "outputs" => kind == "code",
                _ => !value.is_null(),
            });
        }
        let Some(unit) = self.unit() else { return Ok(cell.to_string()) };
        let (mut bytes, format) =
            (Vec::new(), serde_json::ser::PrettyFormatter::with_indent(unit.as_bytes()));
        cell.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, format))
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(&bytes).replace('\n', &self.line_break(2)))
    }
}

/// A text that a notebook holds as one string, or as a list of its lines.
fn joined(text: &Value) -> String {
    text.as_array()
        .map_or(std::slice::from_ref(text), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

fn describe_output(output: &Value) -> String {
    let (lines, data) = (output["traceback"].as_array(), output["data"].as_object());
    let traceback = lines.map(|lines| lines.iter().filter_map(Value::as_str).join("\n"));
    let error =
        output["ename"].as_str().map(|name| format!("{name}: {}", joined(&output["evalue"])));
    let texts = [&output["text"], &output["data"]["text/plain"], &output["data"]["text/markdown"]]
        .map(joined);
    let others = data
        .into_iter()
        .flatten()
        .filter(|(kind, _)| !matches!(kind.as_str(), "text/plain" | "text/markdown"));
    let others = others.map(|(kind, _)| format!("({} is not shown)", plain::one_line(kind, 60)));
    let parts =
        texts.into_iter().chain(traceback.filter(|text| !text.is_empty()).or(error)).chain(others);
    let text =
        parts.filter(|part| !part.is_empty()).map(|part| part.trim_end().to_owned()).join("\n");
    without_inline_data(&without_colours(&text))
}

/// Leaves out the escape sequences that colour a traceback.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let after_code = |piece: &'_ str| {
        piece
            .trim_start_matches(|sign: char| sign.is_ascii_digit() || sign == ';')
            .strip_prefix('m')
            .unwrap_or(piece)
            .to_owned()
    };
    pieces.next().map(String::from).into_iter().chain(pieces.map(after_code)).collect()
}

/// Leaves out the data of the pictures that are written into a text.
fn without_inline_data(text: &str) -> String {
    let mut pieces = text.split(";base64,");
    let shortened = |piece: &str| {
        let rest = piece
            .trim_start_matches(|sign: char| sign.is_ascii_alphanumeric() || "+/=".contains(sign));
        if piece.len() - rest.len() > 200 { format!("…{rest}") } else { piece.to_owned() }
    };
    pieces.next().map(String::from).into_iter().chain(pieces.map(shortened)).join(";base64,")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTEBOOK: &str = r#"{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": 1,
   "id": "a",
   "metadata": {"tags": [1.50]},
   "outputs": [{"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}}],
   "source": [
    "s = \"caf\u00e9\"\n",
    "plot(s)"
   ]
  },
  {
   "cell_type": "markdown",
   "id": "b",
   "metadata": {},
   "source": "plot it"
  }
 ],
 "nbformat": 4,
 "nbformat_minor": 5
}
"#;

    fn edited(json: &str, old: &str, new: &str) -> Result<String, String> {
        let (text, wanted) = (
            Text::decode(json.as_bytes()).unwrap(),
            EditRequest { old, new, all: false, within: None },
        );
        let edited = edit(&ProjectPath::new("n.ipynb"), &text, &wanted, None).unwrap();
        edited.map(|edited| edited.text.lossy().into()).map_err(|Refusal(why)| why)
    }

    #[test]
    fn an_edit_of_a_cell_changes_no_other_byte() {
        let wanted =
            NOTEBOOK.replace(r#""plot(s)""#, "\"print(\\\"a\\\")\\n\",\n    \"plot(s, 2)\"");
        assert_eq!(edited(NOTEBOOK, "plot(s)", "print(\"a\")\nplot(s, 2)"), Ok(wanted.clone()));
        let [windows, wanted] = [NOTEBOOK, &wanted].map(|text| text.replace('\n', "\r\n"));
        assert_eq!(edited(&windows, "plot(s)", "print(\"a\")\nplot(s, 2)"), Ok(wanted));
        assert!(edited(NOTEBOOK, "plot", "draw").unwrap_err().contains("in cell 1, 2"));
    }

    #[test]
    fn cells_are_inserted_and_deleted_at_every_place_in_any_layout() {
        let compact = serde_json::from_str::<Value>(NOTEBOOK).unwrap().to_string();
        for (json, place) in [NOTEBOOK, &compact].into_iter().cartesian_product(0..=2) {
            let text = Text::decode(json.as_bytes()).unwrap();
            let notebook = Notebook::parse("n.ipynb", &text).unwrap();
            let longer = notebook.with_cell(CellAction::Insert, place, None, Some("x\ny")).unwrap();
            let longer = Notebook::parse("n.ipynb", &longer).unwrap();
            assert!(longer.render().contains(&format!("[cell {}: code]\nx\ny\n", place + 1)));
            assert_eq!(
                longer.with_cell(CellAction::Delete, place + 1, None, None),
                Ok(text.clone())
            );
        }
    }

    #[test]
    fn a_read_names_the_pictures_and_has_none_of_their_data() {
        let text = Text::decode(NOTEBOOK.as_bytes()).unwrap();
        let shown = "[cell 1: code]\ns = \"café\"\nplot(s)\n[output of cell 1]\n<Figure>\n(image/png is not shown)\n[cell 2: markdown]\nplot it\n";
        assert_eq!(Notebook::parse("n.ipynb", &text).unwrap().render(), shown);
        assert_eq!(
            without_inline_data(&format!("![](data:image/png;base64,{})", "A".repeat(300))),
            "![](data:image/png;base64,…)"
        );
    }
}
