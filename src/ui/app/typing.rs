//! The prompt: sending it, its history, and the list that completes it.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use super::{App, COMMANDS, Effect, ModelState};
use crate::bus::{Command, Query, SetupStep};
use crate::config::Template;
use crate::locale::tr;
use crate::ui::keymap::{ListAct, usual_key};
use crate::ui::panes::completion::{Completion, Item, Kind};
use crate::ui::panes::trace::TracePane;
use crate::ui::text::Motion;
use crate::ui::transcript::Activity;

#[derive(Default)]
pub struct Typing {
    /// Latest last.
    pub history: Vec<String>,
    /// The place in `history` that the prompt shows, and what was typed before that.
    pub(super) recalled: Option<(usize, String)>,
    pub completion: Option<Completion>,
    /// The word for which the list was closed.
    dismissed: Option<(Kind, String)>,
    /// A query for paths is out.
    is_asking: bool,
    pub is_in_editor: bool,
    /// Ctrl+X was the last key.
    pub in_chord: bool,
}

impl App {
    pub(super) fn submit(&mut self) {
        let whole = self.prompt.text();
        match whole.trim() {
            "" => return,
            text if self.obey(text) => {}
            // It may well be the password.
            _ if self.is_password_awaited() => {
                self.prompt.clear();
                self.notice =
                    Some("Not sent. Ctrl+T answers the command; Ctrl+Y restores this.".into());
                return;
            }
            text if self.prompt.is_command() => self.run_own(text[1..].trim()),
            _ => self.say_to_model(),
        }
        if self.prompt.text() != whole
            && self.typing.history.last() != Some(&whole)
            && whole.trim() != "exit"
        {
            self.typing.history.push(whole.clone());
            self.effects.insert(0, Effect::Remember(whole));
        }
        if let Some((_, earlier)) = self.typing.recalled.take().filter(|_| self.prompt.is_empty()) {
            self.prompt.insert(&earlier);
        }
    }

    pub(super) fn is_password_awaited(&self) -> bool {
        self.jobs.waiting().is_some_and(|(_, hidden)| hidden)
    }

    fn run_own(&mut self, command: &str) {
        let outcome = match command {
            "" => Err("Type a command after the !."),
            _ if command.split(' ').next() == Some("cd") && !command.contains(['&', ';', '\n']) => {
                Err("Each command starts in the project's folder. Add the rest: !cd DIR && COMMAND")
            }
            _ => self.when_idle(Effect::Send(Command::Shell(command.into()))),
        };
        self.notice = outcome.err().map(String::from);
        if outcome.is_ok() {
            self.begin_turn();
        }
    }

    pub(super) fn say_to_model(&mut self) {
        if self.model == ModelState::Missing {
            return self.set_up(SetupStep::Start);
        }
        let text = match Template::expand(&self.templates, &self.prompt.text()) {
            Ok(text) => text,
            Err(error) => return self.notice = Some(error.to_string()),
        };
        self.prompt.take();
        if self.model == ModelState::Awaited {
            self.queued.push(text);
        } else if self.live.transcript.activity == Activity::Asking && !self.has_replied {
            self.has_replied = true;
            self.tell(Command::Reply(text));
        } else if self.situation().busy {
            self.queued.push(text.clone());
            self.tell(Command::Say(text));
        } else {
            self.begin_turn();
            self.send(text);
        }
    }

    fn begin_turn(&mut self) {
        self.prompt.take();
        self.end_review();
        self.live.chat.shift(Motion::Bottom);
        (self.live.trace, self.live.transcript.activity) =
            (TracePane::default(), Activity::Loading);
    }

    pub(super) fn recall(&mut self, by: isize) {
        let Typing { history, recalled, .. } = &mut self.typing;
        let is_untouched =
            recalled.as_ref().is_some_and(|(at, _)| history[*at] == self.prompt.text());
        if !is_untouched && self.prompt.go_by_row(by) {
            return;
        } else if by < 0 && self.draft.left_over.is_some() {
            return self.bring_back_draft();
        }
        let Some(to) = recalled
            .as_ref()
            .map_or(history.len(), |it| it.0)
            .checked_add_signed(by)
            .filter(|&to| to <= history.len())
        else {
            return;
        };
        // An edit of a recalled prompt is not lost either.
        let typed = self.prompt.take();
        let parts = [recalled.take().map(|it| it.1), Some(typed).filter(|_| !is_untouched)];
        let earlier =
            Vec::from_iter(parts.into_iter().flatten().filter(|it| !it.is_empty())).join("\n");
        self.prompt.insert(history.get(to).unwrap_or(&earlier));
        *recalled = (to < history.len()).then_some((to, earlier));
        self.typing.dismissed = self.word();
    }

    pub(super) fn search_history(&mut self) {
        let word = "\0".into();
        self.typing.completion = Some(Completion {
            kind: Kind::ChangeLog,
            word,
            items: Vec::new(),
            selected: 0,
            is_stale: false,
        });
    }

    pub(super) fn open_editor(&mut self) {
        match self.has_editor {
            true => {
                self.typing.is_in_editor = true;
                self.effects
                    .push(Effect::Edit { name: "prompt.md".into(), text: self.prompt.text() });
            }
            false => self.notice = Some("Set EDITOR or VISUAL first.".into()),
        }
    }

    /// The user's editor has ended, and it was given the prompt.
    pub(super) fn retyped(&mut self, outcome: anyhow::Result<String>) {
        match outcome {
            Ok(text) => self.prompt.set(text.trim_start_matches('\u{feff}').trim_end()),
            Err(error) => self.notice = Some(format!("{error:#}")),
        }
        self.draft.is_stale = true;
    }

    /// What is being typed that a list can complete.
    fn word(&self) -> Option<(Kind, String)> {
        let before = self.prompt.before_caret();
        let last = before
            .rsplit(|it: char| it.is_whitespace() || !it.is_ascii() && !it.is_alphanumeric())
            .next()?;
        let path = last
            .rsplit_once('@')
            .filter(|(ahead, _)| !ahead.ends_with(|it: char| it.is_ascii_alphanumeric()));
        let quoted =
            before.rfind("@\"").map(|at| &before[at + 1..]).filter(|it| !it[1..].contains('"'));
        match self.typing.completion.as_ref().map(|it| it.kind) {
            _ if self.overlay.is_some()
                || self.search.is_some()
                || !self.situation().typing
                || before.len() > 10_000 =>
            {
                None
            }
            Some(Kind::ChangeLog) => Some((Kind::ChangeLog, self.prompt.text())),
            _ if last.starts_with('/')
                && !last[1..].contains('/')
                && self.prompt.text() == last =>
            {
                Some((Kind::Command, last.into()))
            }
            _ if self.prompt.is_command() => None,
            _ => Some((Kind::Path, quoted.or(path.map(|it| it.1))?.into())),
        }
    }

    /// Brings the list up to date with the prompt.
    pub(super) fn complete(&mut self) {
        let wanted = self.word();
        self.typing.dismissed.take_if(|it| Some(&*it) != wanted.as_ref());
        let old = self.typing.completion.take();
        let Some((kind, word)) = wanted.filter(|_| self.typing.dismissed.is_none()) else {
            return;
        };
        let completion = match old.filter(|it| it.kind == kind) {
            Some(same) if same.word == word => same,
            old if kind == Kind::Path => Completion {
                kind,
                word,
                items: old.map(|it| it.items).unwrap_or_default(),
                selected: 0,
                is_stale: true,
            },
            _ => Completion {
                items: if kind == Kind::Command {
                    self.commands(&word)
                } else {
                    self.prompts(&word)
                },
                kind,
                word,
                selected: 0,
                is_stale: false,
            },
        };
        if completion.is_stale && !std::mem::replace(&mut self.typing.is_asking, true) {
            self.effects.push(Effect::Ask(Query::Paths(completion.word.clone())));
        }
        self.typing.completion = Some(completion);
    }

    pub(super) fn offer_paths(&mut self, word: &str, paths: Vec<String>) {
        self.typing.is_asking = false;
        if let Some(list) = self.typing.completion.as_mut().filter(|it| it.kind == Kind::Path) {
            (list.items, list.selected) =
                (paths.into_iter().map(|text| Item { text, ..Item::default() }).collect(), 0);
            list.is_stale = list.word != word;
        }
        self.complete();
    }

    fn commands(&self, word: &str) -> Vec<Item> {
        let own = COMMANDS.iter().map(|it| {
            let name = it
                .names
                .iter()
                .find(|name| **name == word)
                .or(it.names.iter().find(|name| name.starts_with(word)));
            let key = it.act.map(usual_key).unwrap_or_default();
            Item {
                text: name.unwrap_or(&it.names[0]).to_string(),
                arguments: it.arguments,
                meaning: tr(it.meaning).into(),
                key,
            }
        });
        let templates = self.templates.iter().map(|it| Item {
            text: format!("/{}", it.name),
            meaning: tr(&it.description).into(),
            ..Item::default()
        });
        let (mut all, mut matcher) = (Vec::from_iter(own), Matcher::new(Config::DEFAULT));
        let unshadowed = Vec::from_iter(
            templates.filter(|it| COMMANDS.iter().all(|own| !own.names.contains(&&*it.text))),
        );
        all.splice(4..4, unshadowed);
        let pattern =
            Pattern::new(word, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        all.retain(|it| !pattern.match_list([&it.text], &mut matcher).is_empty());
        all.sort_by_key(|it| (it.text != word, !it.text.starts_with(word)));
        all
    }

    fn prompts(&self, typed: &str) -> Vec<Item> {
        let (typed, mut seen) = (typed.to_lowercase(), std::collections::HashSet::new());
        let has_all = |text: &&String| {
            typed.split_whitespace().all(|word| text.to_lowercase().contains(word))
        };
        let found =
            self.typing.history.iter().rev().filter(has_all).filter(|text| seen.insert(*text));
        found.take(200).map(|text| Item { text: text.clone(), ..Item::default() }).collect()
    }

    pub(super) fn act_in_completion(&mut self, act: ListAct) {
        let Some(list) = &mut self.typing.completion else {
            return;
        };
        if let ListAct::Move(by) = act {
            list.selected =
                (list.selected as isize + by).rem_euclid(list.items.len().max(1) as isize) as usize;
            return;
        }
        let chosen = list
            .items
            .get(list.selected)
            .filter(|_| act != ListAct::Leave && !list.is_stale)
            .map(|it| it.text.clone());
        let (kind, word, runs) = (list.kind, list.word.clone(), act == ListAct::Take);
        self.typing.completion = None;
        match (kind, chosen) {
            (Kind::ChangeLog, chosen) => chosen.iter().for_each(|text| self.prompt.set(text)),
            (Kind::Command, Some(name)) if !runs => self.prompt.set(&format!("{name} ")),
            (Kind::Command, Some(name)) => {
                self.prompt.set(&name);
                self.submit();
            }
            (Kind::Path, Some(path)) if !runs || path != word => {
                let end = if path.ends_with('/') && !runs { "" } else { " " };
                let path = if path.contains(char::is_whitespace) {
                    format!("\"{path}\" ")
                } else {
                    path + end
                };
                return self.prompt.retype(word.chars().count(), &path);
            }
            _ if runs => self.submit(),
            _ if act == ListAct::TokenBreakdown => return,
            _ => {}
        }
        self.typing.dismissed = self.word();
    }
}
