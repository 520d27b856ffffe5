"""Posting to the group robots of DingTalk, WeCom and Feishu, and to Prefect's Custom Webhook block.

These robots refuse a message with HTTP 200 and an error code, which Apprise and Prefect take for success. Apprise also
cannot sign for Feishu.
"""

import base64
import hmac
import logging
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx

from kesou.messages import Message
from kesou.storage.errors import KesouError

if TYPE_CHECKING:
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

TIMEOUT_SECONDS = 10
# httpx logs each address, and these hold a token.
logging.getLogger("httpx").setLevel(logging.WARNING)

_DINGTALK, _WECOM, _FEISHU = "/robot/send", "/cgi-bin/webhook/send", "/open-apis/bot/v2/hook/"
# By Apprise's scheme: the webhook, which ends with the token.
_WEBHOOKS = {
    "dingtalk": f"https://oapi.dingtalk.com{_DINGTALK}?access_token=",
    "wecombot": f"https://qyapi.weixin.qq.com{_WECOM}?key=",
    "feishu": f"https://open.feishu.cn{_FEISHU}",
    "lark": f"https://open.larksuite.com{_FEISHU}",
}


class Robot(NamedTuple):
    url: str
    secret: str = ""
    phones: tuple[str, ...] = ()

    @classmethod
    def at(cls, address: str) -> "Robot | None":
        """From an Apprise address, or from the webhook as the app shows it. A signing secret goes before an @."""
        parts = urlsplit(address)
        secret, _, host = map(unquote, parts.netloc.rpartition("@"))
        if webhook := _WEBHOOKS.get(parts.scheme):
            query = dict(parse_qsl(parts.query))
            phones = filter(None, [*parts.path.split("/"), *query.get("to", "").split(",")])
            token = query.get("token") or query.get("key") or host
            return cls(webhook + token, query.get("secret", secret), tuple(phones))
        if parts.scheme in ("http", "https") and parts.path.startswith((_DINGTALK, _WECOM, _FEISHU)):
            return cls(f"{parts.scheme}://{host}{parts.path}?{parts.query}".rstrip("?"), secret)
        return None

    def send(self, text: str) -> None:
        _request("POST", self.url, **self.message(text))

    def message(self, text: str) -> dict[str, Any]:
        """The request's body and query, as each service documents them for a text message."""
        body: dict[str, Any] = {"msgtype": "text", "text": {"content": text}}
        query = {}
        if _FEISHU in self.url:
            # Feishu would act on a tag such as <at> in crawled text.
            body = {"msg_type": "text", "content": {"text": text.replace("<", "＜")}}
            if self.secret:
                seconds = str(int(time.time()))
                body |= {"timestamp": seconds, "sign": _signature(f"{seconds}\n{self.secret}", "")}
        elif _DINGTALK in self.url:
            body["at"] = {"atMobiles": self.phones, "isAtAll": False}
            if self.secret:
                milliseconds = str(int(time.time() * 1000))
                query = {"timestamp": milliseconds, "sign": _signature(self.secret, f"{milliseconds}\n{self.secret}")}
        elif self.phones:
            body["text"]["mentioned_mobile_list"] = self.phones
        return {"json": body, "params": query}


def send_to_custom_webhook(block: "CustomWebhookNotificationBlock", title: str, body: str) -> None:
    """A block that gives only an address is sent a robot's text message."""
    from prefect.utilities.templating import apply_values
    from prefect.utilities.urls import validate_restricted_url

    template = block.model_dump(include={"url", "params", "headers", "cookies"})
    template |= {"json": block.json_data, "data": block.form_data}
    values = block.secrets.get_secret_value() | {"subject": title, "body": body, "name": block.name}
    request = apply_values({name: value for name, value in template.items() if value}, values)
    if not block.allow_private_urls:
        validate_restricted_url(request["url"])
    if isinstance(request.get("data"), str):
        request["content"] = request.pop("data")
    if block.method != "GET" and not (block.json_data or block.form_data):
        robot = Robot.at(request["url"]) or Robot(request["url"])
        message = robot.message(f"{title}\n{body}")
        request |= {"url": robot.url, "json": message["json"], "params": request.get("params", {}) | message["params"]}
    _request(block.method, **request)


def _signature(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _request(method: str, url: str, params: dict[str, str] | None = None, **options: Any) -> None:
    """No error repeats the library's words, which hold the address and so the token."""
    try:
        address = httpx.URL(url).copy_merge_params(params or {})
        response = httpx.request(method, address, timeout=TIMEOUT_SECONDS, **options)
    except httpx.HTTPError as error:
        raise KesouError(Message("{0} cannot be reached ({1})", urlsplit(url).hostname, type(error).__name__)) from None
    if response.status_code >= 300:
        raise KesouError(Message("{0} answered HTTP {1}", urlsplit(url).hostname, response.status_code))
    reply = {}
    with suppress(ValueError, TypeError):
        reply = dict(response.json())
    if (code := reply.get("code" if _FEISHU in url else "errcode")) not in (None, 0, "0"):
        reason = " ".join(str(reply.get("errmsg") or reply.get("msg") or "no reason").split())[:200]
        raise KesouError(
            Message("the robot refused it with code {0}: {1}", code, without_secrets(reason, str(response.url)))
        )


def without_secrets(text: str, address: str) -> str:
    """Mask whatever the text repeats of an address's user, password, token, path or query."""
    # Names in the query are no secret, and a reason such as "invalid timestamp" needs them.
    pieces = re.findall(r"[^\s:/@?&=#]{4,}", re.sub(rf"^\w+://|[?&]\w+=|{_DINGTALK}|{_WECOM}", " ", address))
    for piece in sorted(pieces, key=len, reverse=True):
        text = text.replace(piece, "***").replace(unquote(piece), "***")
    return text
