"""What a manager hears of and where, and the log of what was sent."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.alerts.sending import EXAMPLES
from drivelens.alerts.topics import TOPICS
from drivelens.services.alerts import channels
from drivelens.services.alerts.noticing import State
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.staff.people import is_still_manager
from drivelens.serving.identity import sign_in
from pages.parts.actions import act, action_button, confirm, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats
from pages.parts.layout import empty_state
from pages.parts.text import plain

OUTCOMES: dict[str, str] = {
    State.WAITING: "Waiting to be sent",
    State.SENT: "Sent",
    State.WITHDRAWN: "Not sent: no longer applies",
    State.FAILED: "Not sent: the channel stayed down",
}
ADDRESS_HELP = "Where the alerts go: see the examples. It is hidden because it may hold a password."


def show_alerts() -> None:
    listing, editor = st.columns([3, 2], gap="medium")
    with listing:
        found = channels.list_channels(current_store(), current_viewer())
        for channel in found.to_dict("records"):
            _show_channel(channel)
        if found.empty:
            advice = "Get told of collisions, severe speeding and more. Add an e-mail address, a chat or a webhook."
            empty_state("No alerts are sent", advice, "notifications_off")
        else:
            _show_log()
    with editor:
        _show_form()


def _show_channel(channel: dict[Any, Any]) -> None:
    channel_id, name = channel["id"], plain(channel["name"])
    with st.container(border=True):
        st.markdown(f"**{name}** &nbsp; :gray[{plain(channel['service'])}, added by {plain(channel['created_by'])}]")
        if not is_still_manager(channel["created_by"], settings.managers if (settings := sign_in()) else None):
            st.warning("Nothing is sent here, because whoever added it is no longer a manager. Add it again.")
        elif isinstance(channel["problem"], str):
            st.warning(f"The last message could not be sent, and will be tried again. {plain(channel['problem'])}")
        key = fresh(f"topics-{channel_id}", f"channel-{channel_id}")
        chosen = st.pills(
            "Alerts", list(TOPICS), selection_mode="multi", default=channel["topics"], format_func=_label, key=key
        )
        with st.container(horizontal=True):
            if set(chosen) != set(channel["topics"]):
                choose = partial(channels.choose_topics, channel_id=channel_id, topics=chosen)
                action_button("Save", choose, "Saved.", f"save-{channel_id}", f"channel-{channel_id}", type="primary")
            test = partial(channels.send_test, channel_id=channel_id)
            action_button(
                "Send a test", test, "The test was sent.", f"test-{channel_id}", "test", icon=":material/send:"
            )
            removing = st.button("Remove", key=fresh(f"remove-channel-{channel_id}"))
    if removing:
        remove = partial(channels.remove_channel, channel_id=channel_id)
        confirm("Remove this channel?", f"**{name}** gets no more alerts, and its log is deleted.", "Remove it", remove)


def _label(topic: str) -> str:
    return TOPICS[topic].label


def _show_log() -> None:
    store = current_store()
    log, zone = channels.alert_log(store, current_viewer()), fleet_zone(store, current_policy())
    st.subheader("Log", anchor=False)
    if log.empty:
        st.caption("No alerts yet.")
        return
    table = {
        "Noticed": [Formats.moment(moment, zone) for moment in log["found_at"]],
        "Alert": log["topic"].map(_label),
        "About": log["name"],
        "Channel": log["channel"],
        "Outcome": log["state"].map(OUTCOMES),
        "Evidence": "./" + log["link"],
    }
    evidence = st.column_config.LinkColumn(display_text="Open")
    st.dataframe(pd.DataFrame(table), hide_index=True, column_config={"Evidence": evidence}, placeholder="–")
    st.caption("Alerts that come close together are sent as one message. The log is kept for 30 days.")


def _show_form() -> None:
    with st.form(fresh("add-channel", "add-channel")):
        name = st.text_input("New channel", placeholder="A name, such as Dispatch")
        address = st.text_input("Address", type="password", autocomplete="off", help=ADDRESS_HELP)
        with st.expander("Examples of addresses"):
            for service, example in EXAMPLES.items():
                st.caption(service)
                st.code(example, language=None, wrap_lines=True)
            st.caption("In a password, write @ as %40 and / as %2F. Other Apprise addresses work too.")
        st.markdown("Alerts to send")
        topics = [key for key, topic in TOPICS.items() if st.checkbox(topic.label, topic.urgent, help=topic.meaning)]
        st.caption("Alerts name the driver, the vehicle and the street, so that service will see them.")
        if st.form_submit_button("Add the channel", icon=":material/notifications:"):
            add = partial(channels.add_channel, name=name, address=address, topics=topics)
            act(add, "Added. Send a test to check it.", "add-channel")
