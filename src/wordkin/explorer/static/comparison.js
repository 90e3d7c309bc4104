// The page of a saved comparison of two corpora. Every control only changes the address.

import { currentState, go } from "./address.js";
import { ChangeChart } from "./chart.js";
import {
  cosines, counted, element, nameOf, note, number, plainText, problem, scoreRow, scoreTable, updateLinks, wordLink, wordText,
} from "./elements.js";
import { revealWord, showControls, startPage } from "./page.js";
import { Panel, fill, find } from "./panel.js";
import { ask } from "./requests.js";

const NEIGHBOURS = 10;
const [changesPanel, chartPanel, wordPanel] = ["changes", "chart", "neighbours"].map((id) => new Panel(id));
const chart = new ChangeChart(find("#chart .plot"), (word) => {
  go({ word });
  revealWord();
});
let comparison = null;

const rounded = (value) => (Math.round(100 * value) / 100 + 0).toFixed(2); // never -0.00
const interval = ({ change, low, high }) => `${rounded(change)} (${rounded(low)} to ${rounded(high)})`;

function ranking({ rows }) {
  const { words, significant, median } = comparison;
  const listed = (heading, chosen) => chosen.length
    ? [scoreTable([heading, "Change (95% interval)"], chosen.map((row) => scoreRow(wordLink(row.word), row.change, interval(row))))]
    : [];
  return [
    element("p", {}, significant
      ? `${number(significant)} of ${counted(words, "word")} changed significantly, with false discoveries held to 5%.`
      : `No word stands above the noise: none of ${number(words)} changed significantly.`),
    ...(2 * significant > words ? [note(`The sides differ throughout: the median change is ${rounded(median)}.`)] : []),
    ...listed("Surest first", rows.filter((row) => row.is_significant)),
    ...listed("Not above the noise", rows.filter((row) => !row.is_significant)),
  ];
}

const oneSided = ({ count, words }, side) => count
  ? [
    note(`${counted(count, "word")} with enough uses only in `, plainText(comparison.sides[side]), ", the most lopsided first:"),
    element("p", { className: "cloud" }, ...words.map((word) => wordLink(word))),
  ]
  : [];

function sideBySide({ word, row, sides }) {
  const column = ({ count, results }, at) => {
    const others = new Set(sides[1 - at].results?.map((near) => near.word));
    const list = results ? cosines(results) : note("Too few for neighbours.");
    list.querySelectorAll("li").forEach((item, place) => item.classList.toggle("shared", others.has(results[place].word)));
    return element("div", {}, element("h4", {}, plainText(comparison.sides[at])), note(counted(count, "use")), list);
  };
  return [
    element("h3", {}, wordText(word)),
    note(row
      ? `Change ${interval(row)}: ${row.is_significant ? "significant" : "not above the noise"}. Grey neighbours are on both lists.`
      : "Only one side uses this word often enough, so its change is not measured."),
    element("div", { className: "sides" }, ...sides.map(column)),
  ];
}

function chartCaption({ words }) {
  const sample = words.length < comparison.words ? ` It shows ${number(words.length)} words: the surest, and a sample of the rest.` : "";
  return note(`Orange dots are significant. About 95% of unchanged words lie in the band. Choose a dot to open its word.${sample}`);
}

function showWord({ word }) {
  if (!word) {
    wordPanel.clear();
    document.title = "wordkin";
    fill("neighbours", note("Choose a word to see its neighbours on both sides."), ...comparison.one_sided.flatMap(oneSided));
    chart.choose(null);
    return;
  }
  wordPanel.load("word", { word, topn: NEIGHBOURS }, (answer) => {
    document.title = `${nameOf(answer.word ?? word)} · wordkin`;
    fill("neighbours", ...(answer.error ? [problem(answer)] : sideBySide(answer)));
    chart.choose(answer.row ?? null);
  });
}

async function showState() {
  if (!comparison) {
    const answer = await ask("model");
    if (answer.error) return;
    comparison = answer;
    const [first, second] = comparison.sides.map(plainText);
    find("#about").replaceChildren(element("b", {}, plainText(comparison.name)), " · ", first, " and ", second);
  }
  const state = currentState();
  showControls(state);
  changesPanel.load("changes", { topn: state.topn }, (answer) =>
    fill("changes", ...(answer.error ? [problem(answer)] : ranking(answer))));
  chartPanel.load("chart", {}, (answer) => {
    fill("chart", answer.error ? problem(answer) : chartCaption(answer));
    if (!answer.error) chart.show(answer);
  });
  showWord(state);
  updateLinks();
}

startPage(showState);
