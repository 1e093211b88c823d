"""Which of a ticket's fields may change. The server decides by this, and the agent previews by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from pydantic import BaseModel, ConfigDict

from servers.common.schema import Result

Priority = Literal["low", "normal", "high", "urgent"]
TicketType = Literal["question", "incident", "problem", "task"]
FieldName = Literal["priority", "type", "group", "tags"]

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
MOST_GROUPS_NAMED = 20
SOLVED = ("solved", "closed")
TAG_PATTERN = r"^[^\s,]{1,80}$"


class WantedFields(BaseModel):
    model_config = ConfigDict(defer_build=True)

    priority: Priority | None = None
    type: TicketType | None = None
    group: str | None = None  # a name or an id
    intake_groups: list[str] = []  # where new tickets land
    tags: list[str] = []
    stale_tags: list[str] = []  # removed, if we were the ones who added them


class FieldChange(Result):
    old: str | list[str] | None
    new: str | list[str]


FieldChanges = dict[FieldName, FieldChange]


class CurrentFields(Protocol):
    """A ticket, as the server holds it or as the agent is given it."""

    status: str
    priority: str | None
    type: str | None
    group_id: int | None
    assignee_id: int | None
    tags: list[str]


@dataclass(frozen=True, kw_only=True)
class FieldHistory:
    """What a ticket's past changes say."""

    chosen: frozenset[FieldName] = frozenset()  # fields that a person set, or that anyone changed after we did
    removed_tags: frozenset[str] = frozenset()  # by anyone but us
    our_tags: frozenset[str] = frozenset()


def is_group(name_or_id: str, group_id: int, name: str | None) -> bool:
    wanted = name_or_id.casefold().split()
    return wanted == [str(group_id)] or (bool(wanted) and wanted == (name or "").casefold().split())


def groups_advice(groups: Mapping[int, str]) -> str:
    """For someone who named a group that is not among them."""
    known = ", ".join(sorted(groups.values())[:MOST_GROUPS_NAMED])
    return f"The groups include: {known}." if known else "Name the group by its id."


def planned_changes(
    current: CurrentFields, group_name: str | None, wanted: WantedFields, history: FieldHistory
) -> FieldChanges:
    """`group_name` is that of the group which the ticket is in."""
    if current.status in SOLVED:
        return {}
    changes: FieldChanges = {}
    if wanted.priority and _may_set_priority(current, wanted.priority):
        changes["priority"] = FieldChange(old=current.priority, new=wanted.priority)
    if wanted.type and not current.type:
        changes["type"] = FieldChange(old=None, new=wanted.type)
    if wanted.group and _may_move(current, group_name, wanted.group, wanted.intake_groups):
        old_group = (group_name or str(current.group_id)) if current.group_id else None
        changes["group"] = FieldChange(old=old_group, new=wanted.group)
    if (tags := _new_tags(current.tags, wanted, history)) != current.tags:
        changes["tags"] = FieldChange(old=current.tags, new=tags)
    return {name: change for name, change in changes.items() if name not in history.chosen}


def _may_set_priority(current: CurrentFields, priority: Priority) -> bool:
    if not current.priority:
        return True
    return current.assignee_id is None and current.priority in PRIORITIES[: PRIORITIES.index(priority)]


def _may_move(current: CurrentFields, group_name: str | None, target: str, intake_groups: Sequence[str]) -> bool:
    # Even an empty group is left alone once someone is assigned: Zendesk unassigns an agent who is not in the new one.
    if current.assignee_id is not None:
        return False
    if current.group_id is None:
        return True
    is_in_intake = any(is_group(each, current.group_id, group_name) for each in intake_groups)
    return is_in_intake and not is_group(target, current.group_id, group_name)


def _new_tags(tags: Sequence[str], wanted: WantedFields, history: FieldHistory) -> list[str]:
    stale = history.our_tags.intersection(wanted.stale_tags).difference(wanted.tags)
    unwanted = history.removed_tags.union(tag.lower() for tag in tags)
    added = [tag for tag in dict.fromkeys(map(str.lower, wanted.tags)) if tag not in unwanted]
    return [*(tag for tag in tags if tag not in stale), *added]


def described(changes: Mapping[FieldName, FieldChange]) -> list[str]:
    """A few words for each change."""
    words = []
    for name, change in changes.items():
        if isinstance(change.new, list):
            added = [f"+{tag}" for tag in change.new if tag not in (change.old or [])]
            removed = [f"-{tag}" for tag in change.old or [] if tag not in change.new]
            words.append(" ".join([name, *added, *removed]))
        else:
            words.append(f"{name} {change.new}" + (f" (was {change.old})" if change.old else ""))
    return words
