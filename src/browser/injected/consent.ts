/** A cheap test that decides whether autoconsent is worth loading. It may have false positives. */
export function mayHaveConsentDialog(): boolean {
  const consentTerm =
    /cookie|consent|privacy|gdpr|datenschutz|eväste|çerez|kakor|sütik|slapuk|piškot|kolačić|куки|쿠키|クッキー/i;
  const overlays = new Set<Element>(document.querySelectorAll('dialog[open], [role=dialog], [role=alertdialog]'));
  const points = [0.05, 0.5, 0.95].flatMap((y) =>
    [0.1, 0.5, 0.9].map((x) => [x * innerWidth, y * innerHeight] as const),
  );
  const visited = new Set<Element>();
  for (const [x, y] of points) {
    for (
      let element = document.elementFromPoint(x, y);
      element && !visited.has(element);
      element = element.parentElement
    ) {
      visited.add(element);
      if (element.shadowRoot || /^(fixed|sticky)$/.test(getComputedStyle(element).position)) overlays.add(element);
    }
  }
  const isConsentPrompt = (element: Element): boolean => {
    const root = element.shadowRoot ?? element;
    if (element.matches('iframe') || root.querySelector('iframe'))
      return consentTerm.test(element.outerHTML.slice(0, 5000));
    return root.querySelector('button, a, input, [role=button]') !== null && consentTerm.test(root.textContent);
  };
  if ([...overlays].some((overlay) => overlay.checkVisibility() && isConsentPrompt(overlay))) return true;
  // A consent wall is a short page of its own.
  const { body } = document;
  return (
    body?.querySelector('button, [type=submit]') != null &&
    body.innerText.length < 3000 &&
    consentTerm.test(body.innerText)
  );
}
