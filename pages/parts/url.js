// Put the whole view in the address bar, in place of the query that was asked for. See url.py.
// A further argument counts the page's runs, because only a script that has changed is run again.
(page, asked, view) => {
  const pairs = (query) => [...new URLSearchParams(query)];
  const isStreamlits = ([name]) => /^embed(_options)?$/i.test(name);
  const spelt = (query) => pairs(query).filter((pair) => !isStreamlits(pair)).map(String).sort().join();
  const origin = `${page}?${asked}`;
  // The user may have gone elsewhere while this was on its way.
  const here = spelt(location.search) === spelt(asked) && (!page || location.pathname.includes(`/${page}`));
  if (here || history.state?.origin === origin) {
    const query = new URLSearchParams([...pairs(view), ...pairs(location.search).filter(isStreamlits)]);
    history.replaceState({ origin }, "", `${location.pathname}?${query}${location.hash}`);
  }
}
