// The files that a user hands to a browser, through its dialog or by a drop.

export function chooseFiles(title: string): Promise<File[]> {
  const input = document.createElement("input");
  input.type = "file";
  input.multiple = true;
  input.hidden = true;
  input.title = title;
  // Safari loses the answer of an input that is not in the page.
  document.body.append(input);
  return new Promise((resolve) => {
    const finish = (): void => {
      resolve([...(input.files ?? [])]);
      input.remove();
    };
    input.addEventListener("change", finish);
    input.addEventListener("cancel", finish);
    input.click();
  });
}

/** A folder stands for its files at any depth, without the hidden ones, which need never leave this machine. */
export async function droppedFiles(transfer: DataTransfer): Promise<{ file: File; isFromFolder: boolean }[]> {
  // The items are emptied when the event ends, so all are read before the first wait.
  const reading = [...transfer.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    if (entry?.isDirectory) return (await filesOf(entry)).map((file) => ({ file, isFromFolder: true }));
    return file ? [{ file, isFromFolder: false }] : [];
  });
  return (await Promise.all(reading)).flat();
}

async function filesOf(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    return [await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) break;
    children.push(...batch.filter(({ name }) => !name.startsWith(".")));
  }
  children.sort((one, other) => (one.name < other.name ? -1 : 1));
  return (await Promise.all(children.map(filesOf))).flat();
}
