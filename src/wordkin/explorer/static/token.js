// The token comes once, in the printed address. The browser then keeps it, so bookmarks need none.
// A cookie would also go to every other port of this machine, where other users may listen.

const NAME = "wordkin-token";
const given = new URLSearchParams(location.search).get("token");

function stored() {
  try {
    return localStorage.getItem(NAME);
  } catch {
    return null; // the browser is set to keep nothing
  }
}

export const authorization = () => ({ Authorization: `token ${encodeURIComponent(given ?? stored() ?? "")}` });

// Only a token that the server has accepted replaces the stored one.
export function keepToken() {
  if (given === null || given === stored()) return;
  try {
    localStorage.setItem(NAME, given);
  } catch {} // it still serves until the page is left
}

if (given !== null) {
  const address = new URL(location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
