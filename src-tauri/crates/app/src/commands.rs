//! The one list of commands, for the native menus, the palette and the shortcuts. The page carries them out.

use serde::Serialize;
use ts_rs::TS;

use Requirement::{Capture, Chat, Deletion, Exchange, Title};

#[derive(Debug, Serialize, TS)]
pub struct MenuCommand {
    pub menu: &'static str,
    pub id: &'static str,
    pub label: &'static str,
    /// Pressed with Ctrl or Command.
    pub key: Option<&'static str>,
    pub needs: Requirement,
}

/// What must be there for a command to be available.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    Nothing,
    /// A chat on the screen, and not behind a capture or a demo.
    Chat,
    /// A capture on the screen.
    Capture,
    /// A chat or a capture on the screen.
    Title,
    /// A recorded exchange in the inspector.
    Exchange,
    /// A delete that can still be undone.
    Deletion,
}

impl MenuCommand {
    const fn needs(self, needs: Requirement) -> Self {
        Self { needs, ..self }
    }
}

const fn command(menu: &'static str, id: &'static str, label: &'static str, key: Option<&'static str>) -> MenuCommand {
    MenuCommand { menu, id, label, key, needs: Requirement::Nothing }
}

pub const COMMANDS: &[MenuCommand] = &[
    command("File", "new", "New chat", Some("N")),
    command("File", "import", "Import…", Some("O")),
    command("File", "tap", "Tap another program…", Some("T")),
    command("File", "resend", "Resend the inspected request…", None).needs(Exchange),
    command("File", "demos", "Demos…", Some("D")),
    command("File", "settings", "Settings…", Some(",")),
    command("File", "servers", "MCP servers…", None),
    command("File", "mocks", "Mock tools…", None),
    command("File", "undo-delete", "Undo the last delete", None).needs(Deletion),
    command("Chat", "compose", "Go to the message box", Some("L")),
    command("Chat", "find", "Find in this chat…", Some("F")).needs(Chat),
    command("Chat", "attach", "Attach files…", Some("U")).needs(Chat),
    command("Chat", "stop", "Stop", Some(".")).needs(Chat),
    command("Chat", "regenerate", "Regenerate the last reply", Some("R")).needs(Chat),
    command("Chat", "edit", "Edit the last message", Some("E")).needs(Chat),
    command("Chat", "approve", "Go to the waiting call", Some("J")),
    command("Chat", "rename", "Rename…", None).needs(Title),
    command("Chat", "pin", "Pin or unpin", None).needs(Chat),
    command("Chat", "share", "Share…", None).needs(Chat),
    command("Chat", "export-markdown", "Export as Markdown…", None).needs(Chat),
    command("Chat", "export-html", "Export as HTML…", None).needs(Chat),
    command("Chat", "export-json", "Export as JSON…", None).needs(Chat),
    command("Chat", "save-demo", "Save as demo…", None).needs(Chat),
    command("Chat", "delete", "Delete", None).needs(Chat),
    command("View", "palette", "Search and commands…", Some("K")),
    command("View", "sidebar", "Show or hide the sidebar", Some("B")),
    command("View", "inspector", "Show or hide the inspector", Some("I")),
    command("View", "appearance", "Theme and text size…", None),
    command("View", "larger", "Larger text", Some("=")),
    command("View", "smaller", "Smaller text", Some("-")),
    command("View", "next-finding", "Next finding", Some("G")).needs(Capture),
    command("View", "previous-finding", "Previous finding", None).needs(Capture),
    command("View", "previous", "Previous chat", Some("[")),
    command("View", "next", "Next chat", Some("]")),
];
