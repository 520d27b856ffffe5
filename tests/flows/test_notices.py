"""Notices, sent to a loopback server that checks each service's documented format."""

import logging
import random
from contextlib import suppress

import pytest

import kesou
from kesou.flows.notify import Notifier, find_address
from kesou.flows.webhooks import Robot
from kesou.messages import translated
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from support.commands import kesou as run_command
from support.inbox import TOKEN
from support.workspaces import lessons, store

SECRET = "SEC5e6f7a8b9c"


def refusal(tmp_path, address):
    with pytest.raises(KesouError, match="not delivered") as error:
        Notifier(tmp_path, address).send("a test", "正文")
    assert TOKEN not in str(error.value)
    assert SECRET not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("keyword", ["Kesou", "课搜"])
@pytest.mark.parametrize(("service", "secret"), [("dingtalk", SECRET), ("feishu", SECRET), ("wecom", None)])
def test_a_robot_with_a_keyword_and_a_signature_accepts_a_long_notice(tmp_path, inbox, service, secret, keyword):
    inbox.keyword, inbox.secret = keyword, secret
    lines = [f"{number}.example: 网站正在维护" for number in range(500)]
    assert Notifier(tmp_path, inbox.webhook(service, secret)).tell("a site is failing", "\n".join(lines))
    (message,) = inbox.messages
    assert f"… 另有 {500 - message.count('维护')} 条" in message


@pytest.mark.parametrize("service", ["dingtalk", "feishu", "wecom"])
def test_a_refusal_is_noticed_and_shows_no_token(tmp_path, inbox, service, caplog):
    caplog.set_level(logging.INFO)
    inbox.keyword = "报警"
    assert "310000: keywords not in content" in refusal(tmp_path, inbox.webhook(service))
    if service != "wecom":
        inbox.keyword, inbox.secret = "", "another"
        assert "sign not match" in refusal(tmp_path, inbox.webhook(service, SECRET))
    inbox.status = 500
    assert "HTTP 500" in refusal(tmp_path, inbox.webhook(service))
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    "address",
    [
        f"dingtalk://{TOKEN}",
        f"dingtalk://{SECRET}@{TOKEN}/13800000000/",
        f"dingtalk://{TOKEN}?secret={SECRET}&to=13800000000",
        f"wecombot://{TOKEN}",
        f"feishu://{TOKEN}/",
    ],
)
def test_a_robots_address_means_what_it_does_to_apprise(address):
    import apprise

    service, robot = apprise.Apprise.instantiate(address), Robot.at(address)
    assert robot.url == service.notify_url.format(token=TOKEN, key=TOKEN).rstrip("/")
    assert (robot.secret or None, list(robot.phones)) == (
        getattr(service, "secret", None),
        getattr(service, "targets", []),
    )


def test_other_services_go_through_apprise_and_several_can_be_named(tmp_path, inbox, caplog):
    Notifier(tmp_path, f"json://{inbox.host}/json, {inbox.webhook()}").send("a test", "正文")
    assert len(inbox.about("正文")) == 2
    inbox.status = 500
    assert "500" in refusal(tmp_path, f"json://user:{SECRET}@{inbox.host}/json?token={TOKEN}")
    for wrong in (f"dingding://{TOKEN}", TOKEN, f"dingtalk://[{TOKEN}"):
        refusal(tmp_path, wrong)
    assert TOKEN not in caplog.text


def test_a_custom_webhook_block_works_with_a_body_or_with_only_an_address(prefect, tmp_path, inbox):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    url, secrets = inbox.webhook().replace(TOKEN, "{{token}}"), {"token": TOKEN}
    for number, body in enumerate([None, {"msgtype": "text", "text": {"content": "{{subject}}: {{body}}"}}], 1):
        CustomWebhookNotificationBlock(name="ops", url=url, json_data=body, secrets=secrets).save("ops", overwrite=True)
        inbox.keyword, inbox.status = "Kesou", 200
        Notifier(tmp_path, "custom-webhook/ops").send("a test", "正文")
        assert len(inbox.about("正文")) == number
        inbox.keyword = "报警"
        assert "keywords not in content" in refusal(tmp_path, "custom-webhook/ops")
        inbox.status = 500
        assert "HTTP 500" in refusal(tmp_path, "custom-webhook/ops")
    assert "has no block" in refusal(tmp_path, "custom-webhook/other")


def test_the_command_sends_a_test_notice_or_says_why_not(tmp_path, inbox):
    assert "names nobody" in run_command("notify", "-w", tmp_path, fails=True).stderr
    (tmp_path / "kesou.toml").write_text(f'[schedule]\nnotify = "{inbox.webhook()}"')
    run_command("notify", "-w", tmp_path)
    assert inbox.about("a test")
    mistyped = run_command("notify", "-w", tmp_path, "--set", f"schedule.notfy=dingtalk://{TOKEN}", fails=True)
    assert TOKEN not in mistyped.stderr


def test_the_address_is_found_whatever_else_in_the_file_is_broken(tmp_path):
    rng, address = random.Random(0), f"dingtalk://{SECRET}@{TOKEN}"
    others = '# notify = "json://old"\n[crawl]\ndelay = 2\ndeny = ["a.example"]\n'
    for _ in range(200):
        cut = rng.randrange(len(others))
        broken = others[:cut] + rng.choice('"[]=，“x') + others[cut:]
        line = rng.choice(['notify = "{}"', "notify={}", "  notify = “{}”", "notify = '{}' # 钉钉"]).format(address)
        (tmp_path / "kesou.toml").write_text(
            f"{broken}\n[schedule]\n{line}\n", rng.choice(["utf-8", "utf-8-sig", "gbk"])
        )
        assert find_address(tmp_path) == address


def test_a_lasting_fault_is_told_once_and_again_after_it_has_cleared(tmp_path, inbox):
    (tmp_path / "data").mkdir()
    notifier = Notifier(tmp_path, inbox.webhook())
    for sites, status in [("a", 500), ("a", 200), ("a", 200), ("ab", 200), ("b", 200), ("ab", 200)]:
        inbox.status = status
        notifier.tell_new("a site is failing", {site: site for site in sites})
    assert [message.splitlines()[1:-1] for message in inbox.messages] == [["a"], ["b"], ["a"]]


def test_a_run_that_cannot_begin_names_the_cause(tmp_path, inbox):
    store(tmp_path, lessons(1))
    notify = f'[schedule]\nnotify = "{inbox.webhook()}"\n'
    for mistake in ("[crawl]\ndelai = 2", "[crawl\n"):
        (tmp_path / "kesou.toml").write_text(notify + mistake)
        with pytest.raises(KesouError) as error:
            kesou.build(tmp_path)
        assert inbox.about(translated(str(error.value)))
    (tmp_path / "kesou.toml").write_text(notify)
    with Workspace.open(tmp_path).writing(), suppress(KesouError):
        kesou.build(tmp_path)
    assert inbox.about("a run was skipped")
    assert len(inbox.messages) == 3
