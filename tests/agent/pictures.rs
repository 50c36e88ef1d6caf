//! Pictures, on their way to a model.

use serde_json::json;

use crate::fixture::*;
use crate::server::*;

fn with_picture() -> Fixture {
    let fixture = Fixture::new();
    std::fs::write(fixture.root.join("logo.png"), b"\x89PNG\r\n\x1a\n\0").unwrap();
    fixture
}

#[test]
fn a_picture_reaches_the_model_in_each_protocol() {
    let url = "data:image/png;base64,iVBORw0KGgoA";
    let source = json!({ "type": "base64", "media_type": "image/png", "data": "iVBORw0KGgoA" });
    for (provider, list, part) in [
        ("openai", "messages", json!({ "type": "image_url", "image_url": { "url": url } })),
        ("openai-responses", "input", json!({ "type": "input_image", "image_url": url })),
        ("anthropic", "messages", json!({ "type": "image", "source": source })),
    ] {
        let (fixture, server) = (with_picture(), Server::start([bundle("READ logo.png"), say("A logo.")]));
        let mut command = fixture.agent(&server, &["Look", "--plan", "--provider", provider, "--model", "m"]);
        run(command.env("OPENAI_API_KEY", "not-a-real-key").env("ANTHROPIC_API_KEY", "not-a-real-key"), "").exits(3);
        let body = server.requests().remove(1).body;
        let content = &body[list].as_array().unwrap().last().unwrap()["content"];
        assert_has(content[0]["text"].as_str().unwrap(), "APPLIED | READ | logo.png :: a picture");
        assert_eq!(content[1], part);
    }
}

#[test]
fn a_model_that_takes_no_pictures_goes_on_without_them() {
    let server = Server::start([status(400, "", "images are not supported"), say("I cannot see it.")]);
    run(&mut with_picture().agent(&server, &["What is @logo.png?", "--plan"]), "").exits(3);
    assert_has(&server.told(1), "you cannot see them");
}

#[test]
fn a_host_that_carries_only_text_says_that_a_picture_is_binary() {
    assert_has(&run(&mut with_picture().forge(&[]), "READ logo.png").exits(1).stdout, "binary");
}
