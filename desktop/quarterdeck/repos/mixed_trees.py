"""Makes a commit that has some files as another commit has them."""

import secrets
from collections.abc import Collection, Mapping
from pathlib import Path

from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.refs import commit_tree


async def mix(repository: Path, onto: str, other: str, paths: Collection[str], texts: Mapping[str, str]) -> str:
    """`onto`, with `paths` as they are in `other`, or absent if they are absent there, and with `texts` written."""
    listing = (await git(repository, "ls-tree", "-r", "-z", "--full-tree", other)).items
    entries = {item.partition("\t")[2]: item for item in listing}
    lines = [f"0 {'0' * len(onto)}\t{path}" for path in paths if path not in entries]
    lines += [entries[path] for path in paths if path in entries]
    for path, text in texts.items():
        blob = await git(repository, "hash-object", "-w", "--stdin", stdin=text.encode())
        lines.append(f"{entries.get(path, '100644').partition(' ')[0]} {blob.text}\t{path}")
    index = await git_folder(repository) / f"quarterdeck-index-{secrets.token_hex(4)}"
    env = {"GIT_INDEX_FILE": str(index)}
    whole = ["core.sparseCheckout=false", "core.splitIndex=false"]
    try:
        await git(repository, "read-tree", onto, env=env, config=whole)
        await git(repository, "update-index", "-z", "--index-info", stdin=nul_separated(lines), env=env, config=whole)
        tree = await git(repository, "write-tree", env=env, config=whole)
    finally:
        index.unlink(missing_ok=True)
    return await commit_tree(repository, tree.text, [onto], "Compare tests")
