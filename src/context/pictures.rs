//! Attaches the pictures that a prompt names, keeps those of a request within the limits, and tells
//! the user of any that the model does not get.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rustix::fs::OFlags;

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Event, PlacedPicture, Proposal, ReadReason};
use crate::locale::t;
use crate::locate::{mentions, unfenced};
use crate::model_session::ModelSession;
use crate::picture::{self, MOST_AT_ONCE, Picture, PictureError, PicturePath};
use crate::workspace::{Text, Workspace, is_likely_secret};
use crate::{os, plain, tools};

/// The most pictures that Anthropic takes in a request to any model.
const MOST_IN_REQUEST: usize = 100;
/// In base 64 this leaves room for the text in a request of 20 MB, the lowest limit that is
/// given for Gemini. Anthropic takes 32 MB.
const BYTES_IN_REQUEST: usize = 13 << 20;
/// How many pictures a warning names.
const NAMED: usize = 4;

/// Who wrote the prompts that name pictures.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    User,
    /// They hold piped text outside a fence. That may be a log, whose paths nobody has chosen.
    Pipe,
    /// They are a subagent's tasks, and attach nothing.
    Model,
}

/// A picture's path in a prompt.
struct Named {
    found: PicturePath,
    /// The word after the `@` ahead of it.
    mention: Option<String>,
    /// The words after any `@` inside it, which only look like mentions.
    lookalikes: Vec<String>,
}

impl Named {
    fn new(line: &str, found: PicturePath) -> Self {
        let word = |at: usize| mentions(&plain::clip(&line[at..], 4096)).into_iter().next();
        let signs = line[found.span.clone()].match_indices(" @");
        let lookalikes = signs.filter_map(|(at, _)| word(found.span.start + at + 1)).collect();
        Self { mention: found.mention.and_then(word), lookalikes, found }
    }
}

/// Attaches each picture whose path the user has just given. Returns the mentions that are settled by that.
pub async fn attach(
    io: &mut AgentIo,
    workspace: &Arc<Workspace>,
    window: Option<u32>,
    author: Author,
) -> Result<Vec<String>, Abort> {
    for (name, base64) in io.inbox.take_pictures() {
        let own_name = name.clone();
        let read = io.blocking(move || Picture::from_base64(&own_name, &base64, window)).await?;
        record_read(io, name, read)?;
    }
    let (said, root) = (io.journal.conversation().said.clone(), workspace.root().to_owned());
    if said.is_empty() {
        return Ok(Vec::new());
    }
    let search = move || {
        let named = said.iter().flat_map(|text| unfenced(text)).flat_map(|line| {
            picture::paths_in(line, &root).map(move |found| Named::new(line, found))
        });
        let distinct = named
            .unique_by(|it| (it.mention.clone(), it.lookalikes.clone(), it.found.path.clone()));
        Vec::from_iter(distinct.take(MOST_AT_ONCE + 1))
    };
    let (mut settled, mut handled) = (Vec::new(), HashSet::new());
    for (count, Named { found, mention, lookalikes }) in
        io.blocking(search).await?.into_iter().enumerate()
    {
        let Some(place) = workspace.locate(&found.path) else { continue };
        // A text with a picture's ending is still attached as a text.
        let is_text = !found.is_picture
            && os::read_start(&place, Picture::START_BYTES)
                .is_some_and(|start| Text::decode(&start).is_some());
        settled.extend(mention.filter(|_| !is_text).into_iter().chain(lookalikes));
        let name = workspace.resolve(&place.to_string_lossy()).map(|inside| inside.to_string());
        let name = name.unwrap_or_else(|_| found.path.clone());
        let refusal = refusal(workspace, &found, &place, &name, author);
        if count == MOST_AT_ONCE {
            io.journal.warn(t!("picture-too-many", first = &found.path, most = MOST_AT_ONCE))?;
        } else if handled.insert((place.clone(), refusal.is_some())) {
            match refusal {
                Some(refusal) => io.journal.warn(refusal)?,
                None => attach_one(io, name, place, found.is_picture, window).await?,
            }
        }
    }
    Ok(settled)
}

/// Why `found`, which leads to `place` and is shown as `path`, may not be sent unasked.
fn refusal(
    workspace: &Workspace,
    found: &PicturePath,
    place: &Path,
    path: &str,
    author: Author,
) -> Option<String> {
    let Proposal::Read { reason, .. } = tools::read_approval(workspace, &found.path)? else {
        return None;
    };
    // The user's own path is all the approval that a picture outside the project needs.
    let is_chosen = reason == ReadReason::Outside
        && found.is_plainly_outside(workspace.root())
        && !is_likely_secret(place);
    if !is_chosen {
        return Some(t!("picture-needs-approval", path, reason = reason.describe()));
    }
    (author == Author::Pipe && found.mention.is_none()).then(|| t!("picture-piped", path))
}

async fn attach_one(
    io: &mut AgentIo,
    name: String,
    place: PathBuf,
    is_picture: bool,
    window: Option<u32>,
) -> Result<(), Abort> {
    let own_name = name.clone();
    let read = move || match os::open_regular(&place, OFlags::empty())? {
        file if is_picture => Picture::read(&own_name, file, window),
        _ => Err(PictureError::OtherType),
    };
    let read = io.blocking(read).await?;
    record_read(io, name, read)
}

fn record_read(
    io: &mut AgentIo,
    name: String,
    read: Result<Picture, PictureError>,
) -> Result<(), Abort> {
    match read {
        Ok(picture) => record(io, picture),
        Err(cause) => io.journal.warn(t!("picture-refused", name, cause = cause.describe())),
    }
}

/// Adds `picture` to what the user has said.
pub fn record(io: &mut AgentIo, picture: Picture) -> Result<(), Abort> {
    let (path, text, warning) = (picture.name.clone(), picture.label(), picture.warning());
    io.journal.record(Event::Attached { path, text, picture: Some(picture) })?;
    warning.map_or(Ok(()), |warning| io.journal.warn(warning))
}

/// What some pictures take of a request.
#[derive(Clone, Copy, Default)]
struct Load {
    count: usize,
    bytes: usize,
    tokens: u32,
}

impl Load {
    fn with(self, picture: &Picture) -> Self {
        Self {
            count: self.count + 1,
            bytes: self.bytes.saturating_add(picture.bytes),
            tokens: self.tokens.saturating_add(picture.tokens()),
        }
    }

    fn is_within(self, room: Self) -> bool {
        self.count <= room.count && self.bytes <= room.bytes && self.tokens <= room.tokens
    }
}

/// Masks the oldest pictures if the next request has too many, or would not leave room for its reply.
/// Many go at once, as each such change costs the server its prompt cache.
pub fn make_room(io: &mut AgentIo, model: &ModelSession) -> Result<(), Abort> {
    let conversation = io.journal.conversation();
    let pictures = Vec::from_iter(conversation.pictures());
    if pictures.is_empty() || !model.can_see() {
        return Ok(());
    }
    let is_full = |window: &u32| model.tokens(&io.journal) > window - model.reply_reserve(*window);
    let first_new = conversation.first_new_picture().unwrap_or(u32::MAX);
    let Some(through) = last_to_mask(&pictures, first_new, model.window().filter(is_full)) else {
        return Ok(());
    };
    let is_unseen = |placed: &&PlacedPicture| (first_new..=through).contains(&placed.number);
    let unseen = names(pictures.into_iter().filter(is_unseen));
    io.journal.record(Event::PicturesMasked { through })?;
    unseen.map_or(Ok(()), |names| io.journal.warn(t!("picture-no-room", names)))
}

/// The number of the latest of `pictures` that has to go. Those from `first_new` on have not been
/// sent yet, and get more room. `full_window` is the size of the window, if that is full.
fn last_to_mask(
    pictures: &[&PlacedPicture],
    first_new: u32,
    full_window: Option<u32>,
) -> Option<u32> {
    let tokens = |share: fn(u32) -> u32| full_window.map_or(u32::MAX, share);
    let most =
        Load { count: MOST_IN_REQUEST, bytes: BYTES_IN_REQUEST, tokens: tokens(|all| all / 2) };
    let for_old =
        Load { count: most.count / 2, bytes: most.bytes / 2, tokens: tokens(picture::most_tokens) };
    let whole = pictures.iter().fold(Load::default(), |load, placed| load.with(&placed.picture));
    if full_window.is_none() && whole.is_within(most) {
        return None;
    }
    let mut load = Load::default();
    let has_to_go = |placed: &&&PlacedPicture| {
        load = load.with(&placed.picture);
        match placed.number >= first_new {
            true => load.count > 1 && !load.is_within(most),
            false => !load.is_within(for_old),
        }
    };
    pictures.iter().rev().find(has_to_go).map(|placed| placed.number)
}

fn names<'a>(pictures: impl Iterator<Item = &'a PlacedPicture>) -> Option<String> {
    let names = Vec::from_iter(pictures.map(|placed| placed.picture.name.clone()).unique());
    (!names.is_empty()).then(|| plain::join_truncated(&names, NAMED))
}

/// Tells the user, once for each model, of the pictures that it gets only a note on.
#[derive(Default)]
pub struct Omissions {
    /// The session and the model that `through` holds for.
    subject: (String, String),
    /// The number of the latest picture that the user has been told of.
    through: u32,
}

impl Omissions {
    pub fn report(&mut self, io: &mut AgentIo, model: &ModelSession) -> Result<(), Abort> {
        let conversation = io.journal.conversation();
        if conversation.latest.picture == 0 {
            return Ok(());
        }
        let subject = (io.journal.session().to_owned(), model.info().name);
        if subject != self.subject {
            *self = Self { subject, through: 0 };
        }
        let is_omitted =
            |placed: &&PlacedPicture| !model.can_see() || placed.picture.content.bytes().is_none();
        let untold = conversation.pictures().filter(|placed| placed.number > self.through);
        let Some(names) = names(untold.filter(is_omitted)) else { return Ok(()) };
        self.through = conversation.latest.picture;
        io.journal.warn(match model.can_see() {
            true => t!("picture-not-stored", names),
            false => t!("picture-cannot-see", model = &self.subject.1, names),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Masks among `count` pictures of 1,085 tokens and so many `bytes` each.
    fn masked(count: u32, bytes: usize, first_new: u32, window: Option<u32>) -> Option<u32> {
        let picture = json!({"name": "a", "hash": "", "media_type": "image/png", "bytes": bytes, "width": 1000, "height": 750});
        let picture: Picture = serde_json::from_value(picture).unwrap();
        let placed = |number| PlacedPicture { number, picture: picture.clone(), is_masked: false };
        let pictures = Vec::from_iter((1..=count).map(placed));
        last_to_mask(&Vec::from_iter(&pictures), first_new, window)
    }

    #[test]
    fn the_oldest_pictures_go_first_and_many_at_once() {
        assert_eq!(masked(100, 1, 100, None), None);
        assert_eq!(masked(101, 1, 101, None), Some(51));
        assert_eq!(masked(13, 1 << 20, 13, None), None);
        assert_eq!(masked(14, 1 << 20, 14, None), Some(8));
        assert_eq!(masked(8, 1, 8, Some(12_000)), Some(5));
    }

    #[test]
    fn pictures_that_were_never_sent_get_more_room_and_the_latest_always_stays() {
        assert_eq!(masked(14, 1 << 20, 1, None), Some(1));
        assert_eq!(masked(8, 1, 1, Some(12_000)), Some(3));
        assert_eq!(masked(2, 1, 1, Some(1000)), Some(1));
    }
}
