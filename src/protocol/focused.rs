//! A request that holds one short question in place of the conversation, and its reply.

use itertools::Itertools;
use serde_json::json;

use super::intent::{Intent, ParsedReply};
use crate::bus::{Extent, Finish, Focus, Piece, Reply, Wanted};
use crate::conversation::Conversation;
use crate::focus::{self, Reading};
use crate::model::{Message, Request, Section, SectionKind};
use crate::tools::ToolSet;
use crate::workspace::Workspace;

const SYSTEM: &str = "You are a careful programmer. You make exactly the change that is asked for.";
/// The tokens that a reply may take besides twice those of the code that it was shown.
const SPARE_TOKENS: u32 = 300;
const LINE_TOKENS: u32 = 60;

/// The request for `focus`.
pub fn request(conversation: &Conversation, focus: &Focus) -> Request {
    let instructions = &conversation.instructions;
    let own = Some(instructions.system.trim()).filter(|own| !own.is_empty());
    let files = conversation.standing_instructions();
    let mut system = vec![Section::new(SectionKind::Instructions, own.unwrap_or(SYSTEM))];
    system.extend(files.map(|file| Section::new(SectionKind::Conventions, file.for_model())));
    let mut request = Request {
        system,
        messages: vec![Message::user(&focus.question)],
        greedy: true,
        seed: focus.seed,
        ..Request::default()
    };
    match &focus.wanted {
        Wanted::Choice { options } => {
            let labels = options.iter().map(|option| &option.label).collect_vec();
            request.schema =
                (!labels.is_empty()).then(|| json!({"type": "string", "enum": labels}));
            request.max_output = Some(SPARE_TOKENS);
        }
        Wanted::Code(piece) if piece.extent == Extent::NextLine => {
            request.max_output = Some(LINE_TOKENS)
        }
        Wanted::Code(piece) => {
            request.max_output = Some(focus::shown(piece).len() as u32 * 2 / 3 + SPARE_TOKENS)
        }
    }
    if let Some((fence, _)) = focus.opening.split_once(|sign| sign != '`') {
        request.messages.push(Message::assistant(focus.opening.clone()));
        request.stop =
            Some(if ends_with_line(focus) { "\n".into() } else { format!("\n{fence}\n") });
    }
    request
}

/// Whether the model has only to finish the last line of the opening.
fn ends_with_line(focus: &Focus) -> bool {
    let is_line = |piece: &Piece| matches!(piece.extent, Extent::Line | Extent::NextLine);
    focus.piece().is_some_and(is_line) && !focus.opening.ends_with('\n')
}

/// What `reply` to `focus` comes to.
pub fn read(
    workspace: &Workspace,
    conversation: &Conversation,
    focus: &Focus,
    reply: &Reply,
    id: String,
) -> ParsedReply {
    let (turn, is_whole) = (&conversation.current.focusing, reply.finish == Finish::Complete);
    let intent = match focus::read(workspace, turn, focus, &reply.text, is_whole) {
        Reading::Chosen(label) => Intent::Choice(label),
        Reading::Discarded(defect) => Intent::Discard(defect),
        Reading::Call(tool, arguments) => match ToolSet::call_built_in(&tool, arguments) {
            Ok(call) => Intent::Call(id, call),
            Err(cause) => Intent::Fault(cause, None),
        },
    };
    ParsedReply { intents: vec![intent], ..ParsedReply::default() }
}
