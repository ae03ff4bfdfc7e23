// The context menus of the sidebar's chats and captures. Only renaming has to open one.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { Capture } from "../backend/types/Capture";
import type { ConversationId } from "../backend/types/ConversationId";
import type { ExportFormat } from "../backend/types/ExportFormat";
import type { Choice } from "../controls/choice";
import { captureMenu, share } from "../listen/recordingMenu";
import { captures } from "../stores/captures.svelte";
import { commands } from "../stores/commands.svelte";
import { deleteConversation } from "../stores/conversationActions";
import { dialog } from "../stores/dialog.svelte";
import { openChat, showCapture } from "../stores/navigation";
import { reporting } from "../stores/problem.svelte";
import { screen } from "../stores/screen.svelte";
import { trash } from "../stores/trash.svelte";
import { painted } from "../timing/painted";

/** The title that is on its way out ends any renaming. */
async function renameShown(): Promise<void> {
  await painted();
  commands.run("rename");
}

export function chatMenu(id: ConversationId, title: string, pinned: boolean): Choice[] {
  const isShown = screen.isChat && id === screen.conversation;
  const exporting = (name: string, format: ExportFormat): Choice => ({
    text: `Export as ${name}…`,
    pick: () => reporting(() => platform.save({ conversation: { id, format } })),
  });
  const remove = (): Promise<unknown> =>
    id === screen.conversation ? deleteConversation() : reporting(() => trash.delete({ conversation: id }));
  return [
    { text: "Rename", pick: async () => (isShown || (await openChat(id))) && renameShown() },
    { text: pinned ? "Unpin" : "Pin", pick: () => reporting(() => api.pinConversation({ id, pinned: !pinned })) },
    { text: "Share…", pick: () => share({ conversation: id }, title) },
    exporting("Markdown", "markdown"),
    exporting("HTML", "html"),
    exporting("JSON", "json"),
    { text: "Save as demo…", pick: () => dialog.open({ is: "saveDemo", of: { conversation: id }, title }) },
    { text: "Delete", pick: remove },
  ];
}

export function listedCaptureMenu({ id, name, responses }: Capture): Choice[] {
  function rename(): void {
    if (id !== captures.current?.id) showCapture(id);
    void renameShown();
  }
  return [
    { text: "Rename", pick: rename },
    ...(responses > 0 ? captureMenu({ capture: id }, name) : []),
    { text: "Delete", pick: () => trash.deleteCapture(id) },
  ];
}
