//! The markup in which each family of models writes a call, and which a server's tool parser should take out.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::candidate::{Candidate, MOST_CANDIDATES, Shape, bracket_end};
use super::plain::name_in_json;

struct Format {
    form: &'static str,
    /// A text without this is spared the pattern, which is compiled only when it is first needed.
    cue: &'static str,
    /// How a call starts. `NAME` stands for the tool's name, and `JSON` for JSON that holds the name.
    pattern: &'static str,
    /// A part of the tag that ends a call whose arguments are not in brackets.
    closer: Option<&'static str>,
    shape: Shape,
}

const fn format(form: &'static str, cue: &'static str, pattern: &'static str) -> Format {
    Format { form, cue, pattern, closer: None, shape: Shape::Markup }
}

impl Format {
    const fn until(self, closer: &'static str) -> Self {
        Self { closer: Some(closer), ..self }
    }

    const fn damaged(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }
}

const QWEN_XML: &str = "in Qwen3-Coder's XML markup";
const GLM: &str = "in GLM's markup";
const DEEPSEEK: &str = "in DeepSeek's markup";
const KIMI: &str = "in Kimi's markup";
const MISTRAL: &str = "in Mistral's markup";
const LLAMA: &str = "in Llama's markup";
const HARMONY: &str = "in OpenAI's Harmony markup";
const CLAUDE: &str = "in Claude's invoke markup";
const GEMMA: &str = "in Gemma's markup";
const GEMINI: &str = "as Gemini's tool code";
const TAGS: &str = "in tool tags";

/// Of two that start at one byte, the earlier row counts.
const FORMATS: &[Format] = &[
    format(QWEN_XML, "<function=", r"<(?:seed:)?tool_call>\s*<function=NAME").until("</function>"),
    format(QWEN_XML, "<function=", r"<function=NAME>?\s*(?:<parameter|</function>|\z)").until("</function>").damaged(Shape::OpenerMissing),
    format(LLAMA, "<function", r"<function[=/]NAME[>=,]?\s*[({\[]"),
    format("in the markup of Hermes and Qwen", "<tool_call", r"<tool_calls?>\s*(?:```[a-z]*\s*)?(?:JSON|(?:<[a-z]*)?\z)"),
    format("in Hunyuan's markup", "<tool_sep", r"<tool_calls?(?::[a-z]+)?>NAME<tool_sep").until("</tool_call"),
    format(GLM, "<tool_call>", r"<tool_call>\n?NAME\s*(?:<arg_|</tool_call>|<?[a-z_]*\z|[({])").until("</tool_call>"),
    format(GLM, "</arg_key>", r"NAME\n?<arg_key>[^<\n]*</arg_key>").until("</tool_call>").damaged(Shape::OpenerMissing),
    format(DEEPSEEK, "tool▁", r"(?:<[｜|]tool▁call▁begin[｜|]>\s*(?:function<[｜|]tool▁sep[｜|]>)?|function<[｜|]tool▁sep[｜|]>)NAME"),
    format(DEEPSEEK, "tool▁", r"<[｜|]tool▁calls▁begin[｜|]>\s*(?:NAME<[｜|]tool▁sep|(?:<[^>]*>?)?\z)"),
    format("in DeepSeek's DSML markup", "DSML", r#"<[｜| ]*DSML[｜| ]*(?:invoke\s+name="NAME|[a-z_]*calls>\s*(?:<[^>]*)?\z)"#).until("invoke>"),
    format(KIMI, "<|tool_call", r"<\|tool_call_begin\|>\s*(?:functions[._])?NAME|<\|tool_calls_section_begin\|>\s*(?:<[^>]*>?)?\z"),
    format(KIMI, "<|tool_call_arg", r"functions\.NAME:[0-9]+\s*<\|tool_call_argument_begin\|>").damaged(Shape::OpenerMissing),
    format(KIMI, "functions.", r"functions\.NAME:[0-9]+\s*\{").damaged(Shape::TokensStripped),
    format(KIMI, "<|open|>call", r#"(?:<\|open\|>tools<\|sep\|>\s*)?<\|open\|>call tool="NAME"#).until("<|close|>call<|sep|>"),
    format(MISTRAL, "[TOOL_CALLS]", r"\[TOOL_CALLS\]\s*(?:JSON|NAME(?:\[ARGS\]|\[CALL_ID\]|\s*\{|\z))"),
    format(MISTRAL, "[ARGS]", r"NAME\[ARGS\]\s*\{").damaged(Shape::OpenerMissing),
    format(LLAMA, "<|python_", r"<\|python_(?:tag|start)\|>\s*(?:\[?NAME\(|JSON)"),
    format(HARMONY, "to=", r"(?:<\|start\|>assistant ?|<\|channel\|>[a-z]+ ?)+to=(?:functions\.)?NAME"),
    format(HARMONY, "to=functions.", r"(?:commentary |analysis )?to=functions\.NAME ?(?:[a-z]+ ?)?<\|"),
    format(HARMONY, "to=", r"(?:(?:assistant)?(?:commentary|analysis) ?to=(?:functions\.)?|(?:assistant )?to=(?:functions|multi_tool_use)\.)NAME(?:[^\n{<]*\s*\{|[ a-z]*\z)")
        .damaged(Shape::TokensStripped),
    format("in MiniMax's markup", "minimax", r#"(?:<minimax:tool_call>|\]<\]minimax\[>\[(?:<tool_call>)?)\s*(?:\]<\]minimax\[>\[)?(?:<invoke\s+name=["']?NAME|JSON)"#)
        .until("</invoke>"),
    format(CLAUDE, "invoke", r#"<(?:[a-z]+:)?invoke(?:\s+name=["']|>\s*<tool_name>)NAME"#).until("invoke>"),
    format(CLAUDE, "function_calls>", r"<(?:[a-z]+:)?function_calls>\s*(?:<[^>]*)?\z").until("invoke>"),
    format(GEMMA, "call:", r"(?:<\|tool_call>|<start_function_call>)\s*call:NAME"),
    format(GEMINI, "default_api", r"(?:print\(|call:)?default_api[.:]NAME ?[({]"),
    format(GEMMA, "call:", r"(?m)^call:NAME\{").damaged(Shape::TokensStripped),
    format(GEMINI, "tool_code", r"(?:```tool_code|<tool_code>|(?m:^)tool_code\n)\s*(?:(?:print\()?(?:default_api\.)?NAME\(|JSON)"),
    format("in Granite's markup", "<|tool_call|>", r"<\|tool_call\|>\s*JSON"),
    format("in Liquid's markup", "<|tool_call_start|>", r"<\|tool_call_start\|>\s*(?:\[?NAME\(|JSON)"),
    format("in Cohere's markup", "<|START_ACTION|>", r"<\|START_ACTION\|>\s*JSON"),
    format("in InternLM's markup", "<|action_start|>", r"<\|action_start\|>\s*<\|plugin\|>\s*JSON"),
    format("in Phi's markup", "functools[", r"functoolsJSON\s*\{"),
    format("in Nemotron's markup", "<TOOLCALL>", r"<TOOLCALL>\s*(?:\[?NAME\(|JSON)"),
    format("in LongCat's markup", "<longcat_tool_call>", r"<longcat_tool_call>\s*(?:JSON|NAME)").until("</longcat_tool_call>"),
    format("in LM Studio's markup", "[TOOL_REQUEST]", r"\[TOOL_REQUEST\]\s*JSON"),
    format(TAGS, "<function_call", r"<function_calls?>\s*(?:\[?NAME\(|JSON)"),
    format(TAGS, "<tool_", r#"<tool_(?:use|call)(?:>\s*<(?:tool_)?name>|\s+name=")NAME"#).until("</tool_"),
    format("as the log line of a call", "ool call: ", r"\[[Tt]ool call: NAME ?[({]"),
    format("as the log line of a call", "[Calling tool", r"\[Calling tool:? NAME ?[({]"),
    format("as XML parameters", "</parameter>", r#"<parameter(?:=|\s+name=")(?s:.*?)</parameter>\s*</(?:function|invoke)"#)
        .until(">")
        .damaged(Shape::OpenerMissing),
];

static CUES: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::new(FORMATS.iter().map(|format| format.cue)).ok());
static PATTERNS: [OnceLock<Option<Regex>>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];

fn compile(format: &Format) -> Option<Regex> {
    let pattern = format.pattern.replace("NAME", "(?<name>[A-Za-z_][A-Za-z0-9_.-]*)");
    Regex::new(&pattern.replace("JSON", r"(?<json>[\[{])")).ok()
}

pub fn candidates(text: &str) -> Vec<Candidate<'_>> {
    let mut cued = [false; FORMATS.len()];
    for cue in CUES.iter().flat_map(|cues| cues.find_overlapping_iter(text)) {
        cued[cue.pattern().as_usize()] = true;
    }
    let mut found = Vec::new();
    for ((format, pattern), _) in FORMATS.iter().zip(&PATTERNS).zip(cued).filter(|(_, is_cued)| *is_cued) {
        let Some(pattern) = pattern.get_or_init(|| compile(format)) else { continue };
        for opening in pattern.captures_iter(text).take(MOST_CANDIDATES) {
            let (whole, name, json) = (opening.get_match(), opening.name("name"), opening.name("json"));
            let after_name = name.map_or(whole.end(), |name| name.end());
            let end = match (json, format.closer) {
                (Some(json), _) => bracket_end(text, json.start()),
                (None, Some(closer)) => tag_end(text, after_name, closer),
                (None, None) => text[after_name..].find(['{', '(']).and_then(|at| bracket_end(text, after_name + at)),
            };
            let name = name
                .map(|name| name.as_str())
                .or_else(|| name_in_json(&text[json?.start()..end.unwrap_or(text.len())]));
            found.push(Candidate::new(text, whole.start(), end, name, format.form, format.shape));
        }
    }
    found
}

/// Where the first tag from `start` on that holds `part` ends.
fn tag_end(text: &str, start: usize, part: &str) -> Option<usize> {
    let last = start + text[start..].find(part)? + part.len() - 1;
    Some(last + text[last..].find('>')? + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        let broken = FORMATS.iter().filter(|format| compile(format).is_none());
        assert_eq!(broken.map(|format| format.pattern).collect::<Vec<_>>(), [""; 0]);
    }
}
