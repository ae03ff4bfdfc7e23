//! Saved set-ups: a chat's options under a name.

use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_engine::trash::Deletable;
use blockstop_wire::Dialect;

use crate::assert_holds;
use crate::support::world::{World, delete_for_good, run};

/// Its chat has a saved connection, and its options are saved as the set-up "翻訳 Review".
async fn world() -> (World, ChatOptions) {
    let world = World::speaking(Dialect::OpenaiChat).await;
    let connection = world.connect("Local", world.dialect, &world.provider.url, "usual").await;
    world.change(|options| {
        (options.route, options.model) = (Route::Saved(connection), Some("careful".into()));
        (options.system, options.temperature) = ("Be brief.".into(), Some(0.25));
        options.permissions.insert("get_weather".into(), Permission::Allow);
    });
    let options = world.engine.conversations.get(world.id).unwrap().options;
    world.engine.setups.save(" 翻訳 Review ", &options).unwrap();
    (world, options)
}

#[tokio::test]
async fn a_setup_gives_another_chat_all_of_its_options_and_says_what_runs_unasked() {
    let (mut world, options) = world().await;
    world.reopen(&world.home());
    world.id = world.engine.conversations.create(&ChatOptions::default()).unwrap();
    let row = world.header().await.setups.remove(0);
    assert_eq!((row.name.as_str(), row.in_use), ("翻訳 Review", false));
    assert_holds!(row.summary, "Local · careful", "Be brief.", "Runs without asking: get_weather");

    world.client.chat.use_setup(world.id, row.id).unwrap();
    let header = world.header().await;
    assert!(header.options == options && header.setups[0].in_use);
    world.change(|options| options.system.clear());
    assert!(!world.header().await.setups[0].in_use);
    assert_eq!(world.engine.setups.get(row.id).unwrap().options, options);
}

#[tokio::test]
async fn the_same_name_replaces_it_and_a_delete_can_be_undone() {
    let (world, _) = world().await;
    let setups = &world.engine.setups;
    setups.save("翻訳 review", &ChatOptions::default()).unwrap();
    assert_holds!(setups.save(" ", &ChatOptions::default()).unwrap_err().to_string(), "needs a name");
    let [only] = &setups.list().unwrap()[..] else { panic!("the name was saved twice") };
    assert_eq!(only.options, ChatOptions::default());

    let item = Deletable::Setup(only.id);
    world.engine.trash.delete(item.clone()).await.unwrap();
    assert!(world.header().await.setups.is_empty() && world.client.chat.use_setup(world.id, only.id).is_err());
    world.engine.trash.undo(&item).unwrap();
    assert_eq!(world.header().await.setups.len(), 1);
    delete_for_good(&world.engine, item).await;
    assert!(setups.list().unwrap().is_empty());
}

#[tokio::test]
async fn it_outlives_its_connection_and_gives_no_permission_to_a_later_tool_of_the_same_name() {
    let (world, options) = world().await;
    let Route::Saved(connection) = options.route else { panic!("it has no saved connection") };
    delete_for_good(&world.engine, Deletable::Connection(connection)).await;
    delete_for_good(&world.engine, Deletable::Mock("get_weather".into())).await;
    let kept = world.engine.setups.list().unwrap().remove(0).options;
    assert_eq!(world.engine.connections.of(&kept).unwrap().label(), "Local · careful");
    assert!(kept.permissions.is_empty());
}

#[tokio::test]
async fn one_whose_folder_is_gone_names_it_and_changes_nothing() {
    let (mut world, _) = world().await;
    std::fs::remove_dir_all(world.path("")).unwrap();
    world.id = world.engine.conversations.create(&ChatOptions::default()).unwrap();
    let refusal = world.client.chat.use_setup(world.id, world.header().await.setups[0].id).unwrap_err();
    assert_holds!(refusal.to_string(), "folder");
    assert_eq!(world.header().await.options, ChatOptions::default());
}

#[tokio::test]
async fn the_command_line_starts_from_one_by_name() {
    let (world, _) = world().await;
    let unknown = run(&mut world.command(&["chat", "--setup", "Other", "Go"])).await;
    assert_holds!(unknown.err, "no set-up named Other", "翻訳 Review");
    let sent = run(&mut world.command(&["chat", "--setup", "翻訳 review", "--system", "Be kind.", "Go"])).await;
    assert_eq!((unknown.code, sent.code), (2, 0), "{}", sent.err);
    assert_holds!(
        world.provider.last().text,
        r#""model":"careful""#,
        r#""temperature":0.25"#,
        "Be kind.",
        "write_file"
    );
}

#[tokio::test]
async fn a_typed_prompt_that_it_replaces_is_handed_back_and_its_own_does_not_linger_in_the_empty_chat() {
    let (mut world, _) = world().await;
    let setup = world.header().await.setups[0].id;
    world.id = world.client.chat.blank().unwrap();
    world.change(|options| options.system = "Typed by hand".into());
    let replaced = [(); 2].map(|()| world.client.chat.use_setup(world.id, setup).unwrap());
    assert_eq!(replaced, [Some("Typed by hand".into()), None]);
    assert_eq!(world.client.chat.blank().unwrap(), world.id);
    assert_eq!(world.header().await.options.system, "");
}
