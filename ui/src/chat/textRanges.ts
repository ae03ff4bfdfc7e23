// Where on the screen the matches are that Rust has counted in an entry.

/** What is drawn of a message's own words. A block of code's label and a formula are left out, as Rust leaves them out. */
const WORDS = ".markdown, .said p";
const NOT_WORDS = ".code > .label, .maths, .footnote > span";
const BLOCKS = "p, li, td, th, pre, h1, h2, h3, h4, h5, h6";

/** Each piece of text, with where it starts in the whole. */
function read(entry: Element, within: string): { whole: string; pieces: { node: Node; start: number }[] } {
  const walker = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  const pieces = [];
  let whole = "";
  let lastBlock: Element | null = null;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const parent = node.parentElement;
    if (node.nodeName === "BR") whole += " ";
    if (!(node instanceof Text) || !parent?.closest(within) || parent.closest(NOT_WORDS)) continue;
    const block = parent.closest(BLOCKS);
    if (block !== lastBlock) whole += "\0";
    lastBlock = block;
    pieces.push({ node, start: whole.length });
    whole += node.data;
  }
  return { whole, pieces };
}

/** In order. An entry with no words of a message, such as a call's card, is searched whole. */
export function textRanges(entry: Element, text: string): Range[] {
  const { whole, pieces } = read(entry, entry.querySelector(WORDS) ? WORDS : "*");
  const words = text.trim().split(/\s+/);
  const pattern = new RegExp(words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("\\s+"), "giu");
  let at = 0;
  const place = (offset: number, isEnd: boolean): [Node, number] => {
    while ((pieces[at + 1]?.start ?? Infinity) + Number(isEnd) <= offset) at++;
    const { node, start } = pieces[at] ?? { node: entry, start: offset };
    return [node, offset - start];
  };
  return [...whole.matchAll(pattern)].map(({ index, 0: match }) => {
    const range = new Range();
    range.setStart(...place(index, false));
    range.setEnd(...place(index + match.length, true));
    return range;
  });
}
