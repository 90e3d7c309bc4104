// What each panel says, given the server's answers.

import {
  cosines, counted, element, link, note, number, plainText, scoreRow, scoreTable, wordLink, wordText,
} from "./elements.js";

const MODELS = { cbow: "CBOW", skipgram: "skip-gram", dm: "PV-DM", dbow: "PV-DBOW", classifier: "classifier" };
const percent = (share) => `${(100 * share).toFixed(share < 0.001 ? 3 : 1)}%`;

export function about({ name, words, noun, dimensions, training }) {
  const facts = [counted(words, noun), counted(dimensions, "dimension")];
  if (training) facts.push(MODELS[training.model]);
  if (training?.hs) facts.push("hierarchical softmax");
  if (training?.negative && training.model !== "classifier") facts.push("negative sampling");
  return [element("b", {}, plainText(name)), ` · ${facts.join(" · ")}`];
}

// What the ids mean, and how to see more than ids.
function untitledNote({ noun, untitled }) {
  if (!untitled) return [];
  const code = (text) => element("code", {}, text);
  if (noun === "item") return [note("For names in the place of ids, start the explorer with ", code("--titles TABLE"), ".")];
  const { first_number: first } = untitled;
  return [note(
    first === null ? "" : `These numbers count the corpus's lines or rows, from ${first}. `,
    "To see what each document is about, start the explorer with ", code("--texts CORPUS"), " or ", code("--titles TABLE"), ".",
  )];
}

export function absent({ noun, text, training }) {
  if (!training) {
    return "This file holds vectors only. For the loss curve, train with -o model.wordkin; for Huffman paths, add --loss hs.";
  }
  return training.hs || text || noun !== "word" ? "" : "For Huffman paths, train with --loss hs.";
}

export const frequentWords = (model, { words }) => [
  note(`Search, click the map, or start from the ${model.has_counts ? "most frequent" : "first"}:`),
  ...untitledNote(model),
  element("p", { className: "cloud" }, ...words.map((word) => wordLink(word))),
];

const unseenNote = (words) =>
  note(
    "Unseen: ", ...words.flatMap((word, at) => [at ? ", " : "", wordText(word)]),
    ". Such a word is not in the vocabulary, and its vector is made from its n-grams.",
  );

function placeOf({ noun }, { unseen, opening, rank, count }) {
  if (unseen) return unseenNote(unseen);
  if (noun === "document") return note(plainText(opening ?? ""));
  if (count === null) return note(`Row ${number(rank)} of the file`);
  return note(`Rank ${number(rank)} by frequency, seen ${counted(count, "time")}`);
}

const zeroNote = ({ noun }) =>
  note(`${noun === "document" ? "No word of this document is known, so its" : "Its"} vector is zero, and it has no neighbours.`);

export const neighbours = (model, answer) => [
  element("h3", {}, wordText(answer.word)),
  placeOf(model, answer),
  ...untitledNote(model),
  answer.is_zero ? zeroNote(model) : cosines(answer.results),
];

// What is no word may still be a document's title.
export const otherSearch = ({ has_both: hasBoth, of }, { word }) =>
  (hasBoth && !of && word ? [note(link(() => ({ of: "documents", word }), "Search the documents for it"))] : []);

export function comesNext({ next }) {
  if (!next?.length) return note("Choose an item to see what the model expects after it.");
  const row = ({ word, score }) => scoreRow(wordLink(word), score / next[0].score, percent(score));
  return scoreTable(["Likeliest first", "Chance"], next.map(row));
}

export const analogy = ({ unseen, results }) =>
  [...(unseen ? [unseenNote(unseen)] : []), cosines(results, "Best first")];

export function analogyHint([a, b, c] = []) {
  const hint = note("Finds the words nearest to the second, less the first, plus the third.");
  if (!a) return [hint];
  return [hint, note("Try ", link(() => ({ a, b, c }), wordText(a), " is to ", wordText(b), " as ", wordText(c), " is to …"))];
}

export function text(model, { labels, unknown, results, used, untitled }) {
  if (results) {
    const nearest = cosines(results, "Nearest first", { of: model.has_both ? "documents" : "" });
    return [nearest, note(plainText(`${used}.`)), ...untitledNote({ noun: "document", untitled })];
  }
  const unknownWords = unknown.flatMap((word, at) => [at ? ", " : "Unknown to the model: ", plainText(word)]);
  const weighed = ({ word, weight }, at) => [at ? ", " : "", plainText(word), ` +${weight.toFixed(1)}`];
  const row = ({ label, chance, words }) => {
    const causes = element("small", { className: "weights" }, ...words.flatMap(weighed));
    return scoreRow(element("span", {}, element("b", {}, plainText(label)), causes), chance, percent(chance));
  };
  return [
    scoreTable(["Label, and the words that weigh most for it", "Chance"], labels.map(row)),
    ...(unknown.length ? [element("p", { className: "note unknown" }, ...unknownWords)] : []),
    note("A word's weight is how far the label's log-odds fall without it."),
  ];
}

export function mapCaption(model, { words, scores }) {
  const { noun } = model;
  const subject = scores
    ? [wordText(words[0]), ` and its ${counted(words.length - 1, `nearest ${noun}`)}.`]
    : [`The ${model.has_counts ? counted(words.length, `most frequent ${noun}`) : `first ${counted(words.length, noun)}`}.`];
  const how = matchMedia("(pointer: coarse)").matches
    ? " Tap one to open it. Two fingers zoom and move, and pale dots get their labels."
    : " Click one to open it. Ctrl and the wheel zoom, so that pale dots get their labels; drag to move."
      + " Keys, once the map has the focus: arrows choose, Enter opens, + and − zoom, Shift with arrows moves, and 0 shows it all.";
  return note(...subject, how);
}

export function path(answer) {
  if (answer.unseen) return [note("An unseen word has no path in the tree.")];
  if (!answer.path) return [note("Choose a word to see the decisions that lead to it.")];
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
  const where = shownLoss(training) === training.loss ? "" : " in a fixed sample";
  return note(`The mean loss of a prediction${where}. Lower is better.`);
}
