"""`feedsift train`: labelled files in, a model's folder out."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from feedsift.cli.columns import layout_options
from feedsift.cli.model_folders import check_replaceable, save_model
from feedsift.cli.reading import Reading
from feedsift.cli.terminal import printable
from feedsift.connectors.files import Layout
from feedsift.errors import FeedsiftError
from feedsift.schema import LabelledPost, Post
from feedsift.settings import load_settings
from feedsift.settings.policy import Policy

if TYPE_CHECKING:
    from feedsift.models.bundle import Bundle
    from feedsift.models.interface import Training

app = typer.Typer(add_completion=False)

_CONTRADICTION = 0.9  # the gap between a score and its label


@app.command()
@layout_options(labels=True)
def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or a model to replace.")],
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Labelled posts.")
    ] = None,
    arch: Annotated[str, typer.Option(metavar="NAME", help="The architecture.")] = "fast",
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Continue training this model, or `starter`."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="The most passes over the data.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="auto, cpu or cuda.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option of the architecture.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Posts to guess labels for and learn.")
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Learn this model's scores for the unlabelled posts."),
    ] = None,
    *,
    layout: Layout,
) -> None:
    """Train a model on labelled posts or a teacher's scores, from scratch or on top of another."""
    from feedsift.models.architectures import architecture
    from feedsift.models.interface import Training
    from feedsift.registry.named import load_model

    settings, options = load_settings(device=device), _options(option or [])
    architecture(arch)  # a wrong name or folder must not wait until the training is done
    if teacher and arch != "fast":
        raise FeedsiftError("--teacher teaches the fast model; leave out --arch")
    if not files and not teacher:
        raise FeedsiftError("name a file of labelled posts, or a --teacher and --unlabelled posts")
    check_replaceable(out := out.expanduser())
    base = load_model(settings, start, "cpu") if start else None
    with Reading(files or [], layout) as reading, Reading(unlabelled or [], layout) as extra:
        posts = [post for post in reading.labelled() if post["labels"]]
        training = Training(
            seed=seed,
            device=settings.device,
            epochs=epochs,
            unlabelled=_unlabelled(extra),
            options=options,
            progress=sys.stderr.isatty(),
        )
        if teacher:
            bundle = _distil(load_model(settings, teacher, settings.device), training, base)
            if files:  # last, so that people's answers overrule the teacher's
                bundle = _train(arch, posts, replace(training, unlabelled=()), bundle)
        else:
            bundle = _train(arch, posts, training, base)
        save_model(bundle, out)
        if base:
            _compare(base, bundle, posts, settings.policy)
        _print_summary(bundle, posts, out)


def _options(given: Sequence[str]) -> dict[str, str]:
    options = {}
    for option in given:
        key, equals, value = option.partition("=")
        if not equals:
            raise FeedsiftError(f"--option {option}: write it as KEY=VALUE")
        options[key.strip()] = value.strip()
    return options


def _unlabelled(reading: Reading) -> list[Post]:
    batches = (rows.decode(rows.place) for _, rows in reading.batches())
    return [batch.post(row) for batch in batches if batch for row in range(len(batch))]


def _train(
    name: str, posts: Sequence[LabelledPost], training: "Training", base: "Bundle | None"
) -> "Bundle":
    """A deep model is served beside a fast one, which learns the same posts."""
    from feedsift.models import fast
    from feedsift.models.architectures import architecture
    from feedsift.models.bundle import Bundle
    from feedsift.models.self_training import train_with_unlabelled

    if not posts:
        raise FeedsiftError("no post has a label; name the labels' column with --label")
    training = replace(training, start=base.fast if base else None)
    deep = base.deep if base else None
    if name == "fast":
        model = cast(fast.FastModel, train_with_unlabelled(architecture(name), posts, training))
        # The deep model has not seen these labels; see `Bundle.uncorrected`.
        return Bundle.of(model, deep, (base.uncorrected or base.fast) if base and deep else None)
    model = fast.train(posts, replace(training, epochs=None, options={}))
    posts = [_with_labels_for(post, model.detectors) for post in posts]
    training = replace(training, start=deep if deep and deep.architecture == name else None)
    return Bundle.of(model, train_with_unlabelled(architecture(name), posts, training))


def _distil(teacher: "Bundle", training: "Training", base: "Bundle | None") -> "Bundle":
    """A fast model alone, which is what a deployment that distils wants to serve."""
    from feedsift.models.bundle import Bundle
    from feedsift.models.distilling import distil

    model = distil(teacher, replace(training, start=base.fast if base else None))
    print(f"Learnt the teacher's scores for {len(training.unlabelled):,} posts")
    return Bundle.of(model)


def _with_labels_for(post: LabelledPost, detectors: Sequence[str]) -> LabelledPost:
    kept = post.copy()
    kept["labels"] = {name: yes for name, yes in post["labels"].items() if name in detectors}
    return kept


def _compare(
    base: "Bundle", bundle: "Bundle", posts: Sequence[LabelledPost], policy: Policy
) -> None:
    """What the thresholds now catch, and how many labels the new model still contradicts."""
    from feedsift.models.threads import as_read

    for name, thresholds in policy.thresholds_for().items():
        own = [post for post in posts if name in post["labels"]]
        if thresholds.flag is None or name not in base.detectors or not own:
            continue
        texts, contexts = zip(*(as_read(post, [name]) for post in own), strict=True)
        before, after = (
            one.fast.score(texts, contexts)[:, one.detectors.index(name)] for one in (base, bundle)
        )
        truth = [post["labels"][name] for post in own]
        for word, rows in (("yes", truth), ("no", [not answer for answer in truth])):
            if any(rows):
                was, now = ((scores[rows] >= thresholds.flag).mean() for scores in (before, after))
                print(f"{name}: flags {now:.1%} of the posts labelled {word}; before, {was:.1%}")
        if doubted := (abs(after - truth) > _CONTRADICTION).sum():
            print(f"{name}: the model contradicts {doubted:,} labels, which may be mistakes")


def _print_summary(bundle: "Bundle", posts: Sequence[LabelledPost], out: Path) -> None:
    from feedsift.models.labelled import label_matrix

    detectors, labels = label_matrix(posts)
    for name, answers in zip(detectors, labels.T, strict=True):
        counts = f"{name}: {(answers == 1).sum():,} yes, {(answers == 0).sum():,} no"
        left_out = "" if name in bundle.detectors else "; left out, since it needs both answers"
        print(counts + left_out)
    print(printable(f"Saved model {bundle.version} ({', '.join(bundle.detectors)}) in {out}"))
