"""Which of a ticket's fields may change. The server decides by this, and the agent previews by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from servers.common.schema import Result

Priority = Literal["low", "normal", "high", "urgent"]
TicketType = Literal["question", "incident", "problem", "task"]
FieldName = Literal["priority", "type", "group", "tags"]

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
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


@dataclass(frozen=True, kw_only=True)
class CurrentFields:
    status: str
    priority: str | None
    type: str | None
    group_id: int | None
    group_name: str | None
    is_assigned: bool
    tags: Sequence[str]

    def is_in(self, group: str) -> bool:
        return self.group_id is not None and is_group(group, self.group_id, self.group_name)


@dataclass(frozen=True, kw_only=True)
class FieldHistory:
    """What a ticket's past changes say."""

    chosen: frozenset[FieldName] = frozenset()  # fields that a person set, or that anyone changed after we did
    removed_tags: frozenset[str] = frozenset()  # by anyone but us
    our_tags: frozenset[str] = frozenset()


def is_group(name_or_id: str, group_id: int, name: str | None) -> bool:
    return " ".join(name_or_id.casefold().split()) in (str(group_id), " ".join((name or "").casefold().split()) or None)


def planned_changes(current: CurrentFields, wanted: WantedFields, history: FieldHistory) -> FieldChanges:
    if current.status in SOLVED:
        return {}
    changes: FieldChanges = {}
    if wanted.priority and _may_set_priority(current, wanted.priority):
        changes["priority"] = FieldChange(old=current.priority, new=wanted.priority)
    if wanted.type and not current.type:
        changes["type"] = FieldChange(old=None, new=wanted.type)
    if wanted.group and _may_move(current, wanted.group, wanted.intake_groups):
        old_group = current.group_name or str(current.group_id) if current.group_id else None
        changes["group"] = FieldChange(old=old_group, new=wanted.group)
    if (tags := _new_tags(current.tags, wanted, history)) != list(current.tags):
        changes["tags"] = FieldChange(old=list(current.tags), new=tags)
    return {name: change for name, change in changes.items() if name not in history.chosen}


def _may_set_priority(current: CurrentFields, priority: Priority) -> bool:
    if not current.priority:
        return True
    return not current.is_assigned and current.priority in PRIORITIES[: PRIORITIES.index(priority)]


def _may_move(current: CurrentFields, group: str, intake_groups: Sequence[str]) -> bool:
    # Even an empty group is left alone once someone is assigned: Zendesk unassigns an agent who is not in the new one.
    if current.is_assigned or current.is_in(group):
        return False
    return current.group_id is None or any(map(current.is_in, intake_groups))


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
