"""Train the small model set in tests/models with Stanza's own trainers.

    uv run python -m tools.train_small_models TREEBANKS WORK [PART...]

TREEBANKS holds {ewt,gum}-{train,dev}.conllu.xz and gum-{train,dev}.mrg.xz (see the credits in
tests/models/README.md). WORK is a scratch folder. The architecture is that of Stanza's English
default package at small widths, so the tests meet every layer that the fast path replaces.
"""

import json
import lzma
import re
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import torch
from stanza.models import (
    charlm,
    constituency_parser,
    lemmatizer,
    mwt_expander,
    parser,
    tagger,
    tokenizer,
)
from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
from stanza.models.constituency import parser_training
from stanza.utils.conll import CoNLL
from stanza.utils.datasets import prepare_tokenizer_data
from stanza.utils.datasets.contract_mwt import contract_mwt

from benchmarks.scoring import bracket_f1

MODELS = Path("tests/models")
NAME = "small"
FOUNDATIONS = ("pretrain", "forward_charlm", "backward_charlm")
PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "depparse", "constituency")
SHARED_INPUTS = (
    "--wordvec_pretrain_file {models}/pretrain/small.pt --lang en"
    " --charlm_forward_file {models}/forward_charlm/small.pt"
    " --charlm_backward_file {models}/backward_charlm/small.pt"
)
CONLLU = "--train_file {work}/train.conllu --eval_file {work}/dev.conllu"
CHARLM = (
    "--train_file {work}/train.lines --eval_file {work}/dev.lines --char_emb_dim 24"
    " --char_hidden_dim 64 --batch_size 64 --bptt_size 60 --epochs 3 --cutoff 5 --no_checkpoint"
    " --vocab_save_name vocab.pt --lr0 10 --direction "
)
WORD_MODEL = (
    f"{SHARED_INPUTS} {CONLLU} --charlm --charlm_shorthand en --word_emb_dim 32 --word_cutoff 5"
    " --transformed_dim 32 --tag_emb_dim 16 --num_layers 2 --dropout 0.15 --word_dropout 0.1"
    " --optim adam --no_second_optim --eval_interval 400 --log_step 100"
)
RECIPES = {
    "forward_charlm": (charlm, CHARLM + "forward"),
    "backward_charlm": (charlm, CHARLM + "backward"),
    "tokenize": (
        tokenizer,
        "--lang en --txt_file {work}/train.txt --label_file {work}/train.labels"
        " --dev_txt_file {work}/dev.txt --dev_label_file {work}/dev.labels"
        " --dev_conll_gold {work}/dev.conllu --mwt_json_file {work}/dev.mwt.json"
        " --hidden_dim 48 --steps 1500 --eval_steps 500 --lr0 0.006 --dropout 0.1"
        " --unit_dropout 0.1 --feat_unit_dropout 0.1",
    ),
    "mwt": (
        mwt_expander,
        "--lang en --train_file {work}/train.conllu --eval_file {work}/dev.contracted.conllu"
        " --gold_file {work}/dev.conllu --hidden_dim 32 --emb_dim 16 --num_epoch 4 --lr 0.005",
    ),
    "lemma": (
        lemmatizer,
        f"{CONLLU} --hidden_dim 64 --emb_dim 24 --pos_dim 24 --num_epoch 1 --lr 0.005"
        " --sample_train 0.3 --dropout 0.1 --emb_dropout 0.1 --pos_dropout 0.1",
    ),
    "pos": (
        tagger,
        f"{WORD_MODEL} --hidden_dim 48 --deep_biaff_hidden_dim 48 --lr 0.005"
        " --composite_deep_biaff_hidden_dim 24 --batch_size 32 --max_steps 1200",
    ),
    "depparse": (
        parser,
        f"{WORD_MODEL} --hidden_dim 64 --deep_biaff_hidden_dim 48 --lr 0.004 --batch_size 600"
        " --max_steps 1600 --no_checkpoint",
    ),
    "constituency": (
        constituency_parser,
        f"{SHARED_INPUTS} --train_file {{work}}/train.mrg --eval_file {{work}}/dev.mrg --no_retag"
        " --hidden_size 64 --delta_embedding_dim 16 --no_multistage --optim adamw"
        " --learning_rate 0.004 --epochs 6 --epoch_size 3000 --train_batch_size 24"
        " --oracle_frequency 0 --no_checkpoint --no_check_valid_states --num_output_layers 2"
        " --word_dropout 0.1 --predict_dropout 0.1 --lstm_input_dropout 0.1",
    ),
}


def write_training_files(treebanks: Path, work: Path) -> None:
    def unpack(name: str) -> str:
        return lzma.decompress((treebanks / f"{name}.xz").read_bytes()).decode()

    for split, corpora in {"train": ("ewt", "gum"), "dev": ("gum",)}.items():
        conllu = "".join(unpack(f"{corpus}-{split}.conllu") for corpus in corpora)
        text = "".join(
            "\n\n" if line.startswith("# newpar") else line.removeprefix("# text = ") + " "
            for line in re.findall(r"^# (?:newpar|text = ).*", conllu, flags=re.MULTILINE)
        )
        base = work / split
        Path(f"{base}.conllu").write_text(conllu)
        Path(f"{base}.mrg").write_text(unpack(f"gum-{split}.mrg"))
        Path(f"{base}.txt").write_text(text.replace(" \n", "\n").strip() + "\n\n")
        # Inside the pipeline the character models read words joined by spaces.
        lines = (" ".join(words) + "\n" for words in sentences(Path(f"{base}.conllu")))
        Path(f"{base}.lines").write_text("".join(lines))
        labels = f"{base}.txt {base}.conllu -o {base}.labels -m {base}.mwt.json"
        prepare_tokenizer_data.main(labels.split())
    contract_mwt(work / "dev.conllu", work / "dev.contracted.conllu")


def sentences(conllu: Path) -> list[list[str]]:
    rows = CoNLL.conll2dict(input_file=str(conllu))[0]
    return [[word["text"] for word in sentence if len(word["id"]) == 1] for sentence in rows]


def train_word_vectors(work: Path, target: Path, size: int = 5000, width: int = 32) -> None:
    """Factor the positive mutual information of each word with its left and right neighbour."""
    corpus = [[word.lower() for word in words] for words in sentences(work / "train.conllu")]
    counts = Counter(word for words in corpus for word in words)
    vocab = PretrainedWordVocab([word for word, _ in counts.most_common(size)], lower=True)
    ids = torch.tensor([index for words in corpus for index in [*vocab.map(words), 0]])
    pairs = torch.zeros(len(vocab), len(vocab))
    pairs.index_put_((ids[:-1], ids[1:]), torch.ones(len(ids) - 1), accumulate=True)
    pairs = torch.cat([pairs[:, :500], pairs.T[:, :500]], dim=1) + 1e-9
    information = (pairs * pairs.sum() / pairs.sum(0) / pairs.sum(1, keepdim=True)).log()
    vectors = torch.svd_lowrank(information.relu() * (pairs >= 1), q=width, niter=8)[0]
    Pretrain(vocab=vocab, emb=torch.nn.functional.normalize(vectors) * 2).save(str(target))


def bilinear_as_products(self, left, right):
    """The same sum as nn.Bilinear, several times faster to train on a CPU."""
    outer = (left.unsqueeze(-1) * right.unsqueeze(-2)).flatten(-2)
    return torch.nn.functional.linear(outer, self.weight.flatten(1), self.bias)


def score_parses(results):
    f1 = bracket_f1((result.gold, result.predictions[0].tree) for result in results)
    return SimpleNamespace(f1=f1, treeF1=[], HasField=lambda _: False)


def train(part: str, work: Path, target: Path) -> None:
    trainer, recipe = RECIPES[part]
    arguments = recipe.format(work=work, models=MODELS / "en").split()
    saved = work / f"{part}.pt"
    trainer.main(
        [*arguments, "--shorthand=en_small", "--cpu", f"--save_dir={work}", f"--save_name={saved}"]
        if trainer is not charlm
        else [*arguments, "--shorthand=en", "--cpu", f"--save_dir={work}", f"--save_name={part}.pt"]
    )
    checkpoint = torch.load(saved, weights_only=True)
    model = checkpoint["model"] if trainer is charlm else checkpoint.get("params", checkpoint)
    config = model.get("config") or model["args"]
    if part == "constituency":
        config["retag_package"] = "default"  # or the pipeline would feed it UPOS, not Penn tags
    # Paths of the training machine mean nothing to a user of the models.
    config |= {key: None for key, value in config.items() if str(work) in str(value)}
    for training_state in ("optimizer", "scheduler", "criterion"):
        checkpoint.pop(training_state, None)
    torch.save(checkpoint, target, _use_new_zipfile_serialization=False)  # as Stanza saves


def write_resources() -> None:
    needs = {"dependencies": [{"model": part, "package": NAME} for part in FOUNDATIONS]}
    english = {"lang_name": "English", "packages": {"default": dict.fromkeys(PROCESSORS, NAME)}}
    for part in PROCESSORS + FOUNDATIONS:
        english[part] = {NAME: needs if part in ("pos", "depparse", "constituency") else {}}
    (MODELS / "resources.json").write_text(json.dumps({"en": english}, indent=1) + "\n")


def main(treebanks: Path, work: Path, parts: list[str]) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.nn.Bilinear.forward = bilinear_as_products
    parser_training.EvaluateParser = lambda **_: nullcontext(SimpleNamespace(process=score_parses))
    work.mkdir(parents=True, exist_ok=True)
    write_training_files(treebanks, work)
    for part in parts or ["pretrain", *RECIPES]:
        target = MODELS / "en" / part / f"{NAME}.pt"
        target.parent.mkdir(parents=True, exist_ok=True)
        if part == "pretrain":
            train_word_vectors(work, target)
        else:
            train(part, work, target)
    write_resources()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), sys.argv[3:])
