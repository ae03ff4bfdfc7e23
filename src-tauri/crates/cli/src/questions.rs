//! Puts a call's approval, or the form of its MCP server, to the user on the terminal.

use std::io::{self, IsTerminal};

use blockstop_engine::mcp::running::RunningCalls;
use blockstop_engine::turns::handle::Decision;
use blockstop_recording::call_run::{Question, Wants};
use blockstop_recording::form::{FieldValues, Form, FormAnswer, FormField};
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::terminal::tell;

/// Locked while a question waits for a line.
static READING: Mutex<Option<JoinHandle<Option<String>>>> = Mutex::const_new(None);

pub fn is_reading() -> bool {
    READING.try_lock().is_err()
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `call` is its name and its input.
pub async fn decide(call: &str, question: &Question) -> Decision {
    let how = match question.wants {
        Wants::Approval => "Run it? [y]es, [a]lways, [N]o, or a reason to deny it:",
        Wants::Once => "Run it? [y]es, [N]o, or a reason to deny it:",
        Wants::Answer => "Its answer:",
    };
    tell(&format!("\n{call}\n{} {how}", question.why));
    let typed = read_line().await.unwrap_or_default();
    match (typed.trim().to_lowercase().as_str(), question.wants) {
        (_, Wants::Answer) => Decision::Answer(typed),
        ("a" | "always", Wants::Approval) => Decision::Always,
        ("y" | "yes" | "a" | "always", _) => Decision::Once,
        ("n" | "no", _) => Decision::Deny(String::new()),
        _ => Decision::Deny(typed),
    }
}

/// The end of input cancels it.
pub async fn fill_in(calls: &RunningCalls, form: &Form) {
    calls.answer(form.serial, &answer_to(calls, form).await.unwrap_or(FormAnswer::Cancel));
}

async fn answer_to(calls: &RunningCalls, form: &Form) -> Option<FormAnswer> {
    // The bar keeps the server's lines from passing for ours.
    tell(&format!("\nThe server {} asks:\n│ {}", form.server, form.message.replace('\n', "\n│ ")));
    let mut values = FieldValues::new();
    if !form.fields.is_empty() {
        if let Some(refusal) = refusal("Fill in its form?").await {
            return Some(refusal);
        }
        tell("Enter keeps what is in brackets, and - clears it.");
    }
    for field in &form.fields {
        tell(&prompt_for(field));
        loop {
            values.insert(field.name.clone(), read_values(field, &read_line().await?));
            match calls.check(form.serial, &FormAnswer::Accept(values.clone())).get(&field.name) {
                Some(problem) => tell(problem),
                None => break,
            }
        }
    }
    let question = if values.is_empty() { "Accept?".to_owned() } else { format!("Send this to {}?", form.server) };
    Some(refusal(&question).await.unwrap_or(FormAnswer::Accept(values)))
}

/// `None` for a yes.
async fn refusal(question: &str) -> Option<FormAnswer> {
    loop {
        tell(&format!("{question} [y]es, [d]ecline or [c]ancel:"));
        match read_line().await.map(|typed| typed.trim().to_lowercase()).as_deref() {
            Some("y" | "yes") => return None,
            Some("d" | "decline" | "n" | "no") => return Some(FormAnswer::Decline),
            Some("c" | "cancel") | None => return Some(FormAnswer::Cancel),
            Some(_) => {}
        }
    }
}

fn prompt_for(field: &FormField) -> String {
    let title_of = |value: &String| {
        field.choices.iter().find(|choice| choice.value == *value).map_or(value, |choice| &choice.title).clone()
    };
    let mut notes = vec![if field.required { "required" } else { "optional" }.to_owned()];
    if field.takes_several {
        notes.push(format!("{}, with commas between", field.rule));
    } else if !field.rule.is_empty() {
        notes.push(field.rule.clone());
    }
    let mut prompt = format!("{} ({})", field.title, notes.join("; "));
    if !field.initial.is_empty() {
        prompt += &format!(" [{}]", field.initial.iter().map(title_of).collect::<Vec<_>>().join(", "));
    }
    if !field.description.is_empty() {
        prompt += &format!("\n  {}", field.description);
    }
    for (at, choice) in field.choices.iter().enumerate() {
        prompt += &format!("\n  {}. {}", at + 1, choice.title);
    }
    prompt
}

/// A choice goes by its number in the list, or by its title.
fn read_values(field: &FormField, typed: &str) -> Vec<String> {
    let chosen = |word: &str| {
        let word = word.trim();
        let numbered = word.parse::<usize>().ok().and_then(|number| field.choices.get(number.checked_sub(1)?));
        let titled = || field.choices.iter().find(|choice| choice.title.to_lowercase() == word.to_lowercase());
        numbered.or_else(titled).map_or(word, |choice| &choice.value).to_owned()
    };
    match typed.trim() {
        "" => field.initial.clone(),
        "-" => Vec::new(),
        _ if field.takes_several => typed.split(',').map(chosen).collect(),
        _ => vec![chosen(typed)],
    }
}

/// `None` at the end of input. A read cannot be ended, so one whose question has gone serves the next.
async fn read_line() -> Option<String> {
    let mut reading = READING.lock().await;
    // What was typed before this question was put is no answer to it.
    reading.take_if(|read| read.is_finished());
    let line = reading.get_or_insert_with(|| spawn_blocking(|| io::stdin().lines().next()?.ok())).await;
    *reading = None;
    line.ok().flatten()
}
