"""Step: digest the ticket's attachments."""

import asyncio

from agent.investigate.investigation import Investigation
from servers.zendesk.schema import Attachment, AttachmentDigest, ReadAttachment, Unread

MOST_ATTACHMENTS = 40
AT_ONCE = 6
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


async def read_attachments(investigation: Investigation) -> None:
    evidence = investigation.evidence
    slots = asyncio.Semaphore(AT_ONCE)

    async def read(attachment: Attachment) -> AttachmentDigest | None:
        async with slots:
            return await investigation.call(ReadAttachment(ticket_id=evidence.ticket.id, attachment_id=attachment.id))

    # A long email thread repeats its signature's logo in every comment, so images go last.
    ordered = sorted(evidence.ticket.attachments, key=lambda each: each.name.lower().endswith(_IMAGE_SUFFIXES))
    chosen, skipped = ordered[:MOST_ATTACHMENTS], ordered[MOST_ATTACHMENTS:]
    for attachment, digest in zip(chosen, await asyncio.gather(*map(read, chosen)), strict=True):
        if digest:
            evidence.attachments.append(digest)
        evidence.unread += digest.unread if digest else [Unread(name=attachment.name, reason="reading it failed")]
    evidence.unread += [Unread(name=each.name, reason=f"only {MOST_ATTACHMENTS} files are read") for each in skipped]
