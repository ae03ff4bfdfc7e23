//! Names a capture after its command, such as `claude · Fix calc.py`. Of the arguments it takes only a script's name
//! and a prompt, and of a prompt no word that could be a secret.

use std::ffi::OsString;

use blockstop_recording::redact::secrets::{Secrets, names_a_credential};
use blockstop_recording::untrusted::printable;
use blockstop_wire::words::excerpt;

use super::command_line::{Agent, program_at, program_name, words_of};
use super::surroundings::Surroundings;

const PROMPT_CHARS: usize = 60;
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "fish"];
const INTERPRETERS: [&str; 9] = ["python", "node", "bun", "deno", "tsx", "ruby", "perl", "php", "java"];
/// What a script does before it comes to the point.
const PRELUDES: [&str; 16] = [
    "for", "test", "true", "done", "fi", "cd", "export", "set", "source", ".", "echo", "printf", "sleep", "trap",
    "unset", "cat",
];
/// The shell's own words before a command.
const KEYWORDS: [&str; 7] = ["if", "then", "elif", "else", "while", "until", "do"];
const PROMPT_OPTIONS: [&str; 5] = ["--prompt", "--prompt-interactive", "--print", "--message", "--task"];
/// An agent's option with one of these in its name takes text that is no prompt.
const OTHER_TEXTS: [&str; 7] = ["system", "tools", "config", "settings", "dir", "title", "header"];

pub fn capture_name(command: &[OsString], around: &Surroundings) -> String {
    let mut words = words_of(command);
    if let Some(inner) = command_in_script(&words) {
        words = inner;
    }
    let Some((program, mut arguments)) = program_at(&words).and_then(|at| words[at..].split_first()) else {
        return "command".into();
    };
    let agent = Agent::named(program);
    let mut name = agent.map_or(program_name(program), |agent| agent.program()).to_owned();
    let family = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    if INTERPRETERS.contains(&family) || SHELLS.contains(&family) {
        let at = arguments.iter().position(|word| !word.starts_with('-') && word != "run");
        let is_code =
            |at: usize| arguments[..at].iter().any(|word| word != "-m" && word.ends_with(['c', 'e', 'p', 'l']));
        match at.filter(|at| !is_code(*at)) {
            Some(at) => {
                name = format!("{name} {}", program_name(&arguments[at]));
                arguments = &arguments[at + 1..];
            }
            None => arguments = &[],
        }
    }
    if let Some(prompt) = prompt_in(arguments, agent.is_some()) {
        name = format!("{name} · {}", excerpt(&without_secrets(prompt, &words, around), PROMPT_CHARS));
    }
    printable(&excerpt(&name, 2 * PROMPT_CHARS))
}

/// Of `sh -c SCRIPT`, the first command that is an agent, or else the first that does anything.
fn command_in_script(words: &[String]) -> Option<Vec<String>> {
    let (shell, arguments) = words[program_at(words)?..].split_first()?;
    let at = arguments.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'));
    let (script, given) = arguments[at.filter(|_| SHELLS.contains(&program_name(shell)))? + 1..].split_first()?;
    let mut commands = vec![Vec::new()];
    for line in script.lines() {
        for word in shlex::split(line).unwrap_or_default() {
            let position = word.strip_prefix('$').and_then(|number| number.parse::<usize>().ok());
            let is_operator = ["&&", "||", "|", "&", ";"].contains(&word.as_str());
            let current = commands.last_mut()?;
            match position {
                Some(position) => current.extend(given.get(position).cloned()),
                None if word == "$@" => current.extend(given.iter().skip(1).cloned()),
                None if current.is_empty() && KEYWORDS.contains(&word.as_str()) => {}
                None if !is_operator => current.push(word.trim_suffix(';').to_owned()),
                None => {}
            }
            if is_operator || word.ends_with(';') {
                commands.push(Vec::new());
            }
        }
        commands.push(Vec::new());
    }
    let program = |command: &[String]| program_at(command).map(|at| command[at].clone());
    let is_plain = |program: &str| program.chars().all(|c| c.is_alphanumeric() || "/.-_@".contains(c));
    let agent = commands.iter().find(|command| program(command).is_some_and(|word| Agent::named(&word).is_some()));
    let does_anything =
        |command: &&Vec<String>| program(command).is_some_and(|word| is_plain(&word) && !PRELUDES.contains(&&*word));
    agent.or_else(|| commands.iter().find(does_anything)).cloned()
}

/// A sentence, or the value of an option for prompts. What follows any other option of an unknown program could be
/// anything, such as a header.
fn prompt_in(arguments: &[String], is_agent: bool) -> Option<&str> {
    let before = [""].into_iter().chain(arguments.iter().map(String::as_str));
    let prompt = |(before, word): (&str, &'_ String)| {
        let (option, value) = word.split_once('=').filter(|_| word.starts_with("--")).unwrap_or((before, word));
        let is_for_prompts = PROMPT_OPTIONS.contains(&option) || is_agent && option == "-p";
        let takes_other_text =
            option == "-c" || names_a_credential(option) || OTHER_TEXTS.iter().any(|part| option.contains(part));
        let is_free = !option.starts_with('-') || option == "--" || is_agent && !takes_other_text;
        let is_sentence = value.trim().contains(char::is_whitespace) || !value.is_ascii();
        let is_text = !value.starts_with(['-', '{', '[', '$']) && !value.trim().is_empty();
        // Codex's `-p` names a profile, which its subcommand follows.
        let fits = is_sentence && (is_free || is_for_prompts) || is_for_prompts && !is_agent;
        (is_text && fits).then_some(word.len() - value.len())
    };
    let mut found = before.zip(arguments).filter_map(|pair| Some(&pair.1[prompt(pair)?..]));
    found.next().or_else(|| match arguments {
        [.., option, last] if is_agent && option == "-p" && !last.starts_with(['-', '$']) => Some(last),
        _ => None,
    })
}

fn without_secrets(prompt: &str, words: &[String], around: &Surroundings) -> String {
    let secrets = Secrets::default();
    around.variables.iter().for_each(|(name, value)| secrets.learn_named(name, value));
    words.iter().filter_map(|word| word.split_once('=')).for_each(|(name, value)| secrets.learn_named(name, value));
    // A header, as curl takes one.
    words.iter().filter_map(|word| word.split_once(": ")).for_each(|(name, value)| secrets.learn_named(name, value));
    words.array_windows().for_each(|[name, value]| secrets.learn_named(name, value));
    let mut before = "";
    let shown = prompt.split_whitespace().map(|word| {
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let is_announced = before == "Bearer" || names_a_credential(before.trim_suffix(':')) && has_digit;
        let is_long_code = word
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-_+".contains(c))
            .any(|run| run.len() >= 32 || run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()));
        let holds_setting = word.contains('=') || word.contains("://") && word.contains('@');
        before = word;
        if is_announced || is_long_code || holds_setting || secrets.mask(word.into()) != word { "***" } else { word }
    });
    shown.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_of(line: &str) -> String {
        let command: Vec<_> = shlex::split(line).unwrap().into_iter().map(OsString::from).collect();
        let variables = [("MY_TOKEN".to_owned(), "onlyletterssecret".to_owned())].into();
        capture_name(&command, &Surroundings { variables, ..Surroundings::default() })
    }

    #[test]
    fn a_name_is_the_program_and_its_prompt() {
        for (line, name) in [
            ("claude", "claude"),
            ("/opt/bin/claude --append-system-prompt 'Be brief' -p 'Fix calc.py'", "claude · Fix calc.py"),
            ("claude -p hello", "claude · hello"),
            ("npx -y @openai/codex@1.2 exec -c 'a = 1' --full-auto 'Fix it'", "codex · Fix it"),
            ("gemini -p 計算を直して", "gemini · 計算を直して"),
            ("env A=1 uv run python3.14 -u src/agent.py 'Plan a trip'", "python3.14 agent.py · Plan a trip"),
            ("python -m agent --prompt=Hi", "python agent · Hi"),
            ("python -c 'import agent; agent.go()'", "python"),
            (r#"sh -c 'cd x && o="-m y"; claude -p "$0" $o && ls' 'Fix it'"#, "claude · Fix it"),
            ("bash -lc 'export A=1; node run.js'", "node run.js"),
            ("sh -c 'for i in 1 2; do claude -p hello; done'", "claude · hello"),
            ("bash -c 'echo \"'", "bash"),
        ] {
            assert_eq!(name_of(line), name, "{line}");
        }
    }

    #[test]
    fn no_secret_gets_into_a_name() {
        for (line, name) in [
            ("curl -H 'Authorization: Bearer abc' -d '{\"a\": 1}' http://me:pw@127.0.0.1", "curl"),
            ("API_KEY=abc agent --api-key abc -p hunter2 --password 'two words'", "agent"),
            ("agent 'Authorization: Basic dXNlcjpwYXNz'", "agent · Authorization: Basic ***"),
            ("claude -p 'Try sk-ant-api03-abcDEF and onlyletterssecret'", "claude · Try *** and ***"),
            ("agent 'Log in: password hunter2, KEY=x http://a:b@c'", "agent · Log in: password *** *** ***"),
        ] {
            assert_eq!(name_of(line), name, "{line}");
        }
    }
}
