// What each panel says, given the server's answers.

import { counted, element, note, number, scoreList, wordLink, wordText } from "./elements.js";

const vectorsOnly = (missing) =>
  note(
    `This file holds vectors only, so it has no ${missing}. `,
    "To keep the whole model, train with -o model.wordkin.",
  );

export function about({ name, words, dimensions, training }) {
  const facts = [counted(words, "word"), counted(dimensions, "dimension")];
  if (training) {
    facts.push(training.model === "cbow" ? "CBOW" : "skip-gram");
    if (training.hs) facts.push("hierarchical softmax");
    if (training.negative) facts.push("negative sampling");
  }
  return [element("b", {}, wordText(name)), ` · ${facts.join(" · ")}`];
}

export const frequentWords = ({ words }) => [
  note("Search for a word, click one on the map, or start from the most frequent:"),
  element("p", { className: "cloud" }, ...words.map((word) => wordLink(word))),
];

const unseenNote = (words, isBlind) =>
  note(
    "Unseen: ", ...words.flatMap((word, at) => [at ? ", " : "", wordText(word)]),
    ". Such a word is not in the vocabulary, and its vector is made from its n-grams.",
    isBlind ? " No n-gram of it was trained, so this answer means nothing." : "",
  );

export function neighbours({ word, unseen, is_blind: isBlind, rank, count, results }) {
  const seen = count === null ? "" : `, seen ${counted(count, "time")}`;
  const facts = unseen ? unseenNote(unseen, isBlind) : note(`Rank ${number(rank)}${seen}`);
  return [element("h3", {}, wordText(word)), facts, scoreList(results)];
}

export const analogy = ({ unseen, is_blind: isBlind, results }) =>
  unseen ? [unseenNote(unseen, isBlind), scoreList(results)] : [scoreList(results)];

export function mapCaption({ words, scores }) {
  const subject = scores
    ? [wordText(words[0]), ` and its ${counted(words.length - 1, "nearest word")}.`]
    : [`The ${counted(words.length, "most frequent word")}.`];
  return note(...subject, " Scroll to zoom and see more labels, drag to move, click to open a word.");
}

export function path({ training }, answer) {
  if (!training) return [vectorsOnly("Huffman tree")];
  if (!training.hs) {
    return [note("Negative sampling uses no tree. Train with --loss hs to give each word a path.")];
  }
  if (answer?.unseen) return [note("An unseen word has no path in the tree.")];
  if (!answer?.path) return [note("Choose a word to see the decisions that lead to it.")];
  const steps = answer.path.map(({ node, bit, words }) =>
    element(
      "li",
      { title: `Inner node ${node} takes bit ${bit}, which leaves ${counted(words, "word")}` },
      element("b", { className: `bit-${bit}` }, String(bit)),
      number(words),
    ),
  );
  return [
    element("ol", { className: "steps" }, ...steps),
    note(
      `${counted(steps.length, "logistic decision")} from the root to `, wordText(answer.word),
      ". Under each bit is the number of words still possible.",
    ),
  ];
}

// The fixed sample's is the one to trust, but older models lack it.
export function shownLoss({ loss, fixed_sample_loss: fixed }) {
  return fixed.length === loss.length && fixed.some(Number.isFinite) ? fixed : loss;
}

export function lossCaption({ training }) {
  if (!training) return vectorsOnly("record of its training");
  if (!training.loss.length) return note("No epoch of training is recorded in this model.");
  const unit = training.model === "cbow" ? "window" : "word pair";
  const where = shownLoss(training) === training.loss ? "" : " in a fixed sample";
  return note(`Mean loss of a ${unit}${where}, by epoch.`);
}
