/** One user action, as the page reports it. */
export interface RecordedEvent {
  action: 'click' | 'check' | 'uncheck' | 'fill' | 'select' | 'upload' | 'press';
  /** Identifies the element within its document. */
  elementId: string;
  /** The HTML of each tree from the document to the element's shadow root, with the target marked. Sent once. */
  trees?: string[];
  value?: string;
  /** Set in place of `value`, which never leaves the page. */
  secretKind?: string;
}

export interface RecorderSettings {
  bindingName: string;
  markerAttribute: string;
}

/** Runs in the page, and reports the user's actions through the binding. */
export function installRecorder({ bindingName, markerAttribute }: RecorderSettings): void {
  const CONTROLS = 'a, button, label, summary, input, select, textarea, [role], [onclick], [tabindex]';
  const CLICKED_INPUTS = ['button', 'submit', 'reset', 'image'];
  const elementIds = new WeakMap<Element, string>();
  /** A "show password" button changes the field's type. */
  const passwordFields = new WeakSet<Element>();
  let previousEvent: { time: number; isIndirect: boolean } | undefined;

  function serializeTrees(element: Element): string[] {
    const root = element.getRootNode();
    element.setAttribute(markerAttribute, '');
    const html = root instanceof ShadowRoot ? root.innerHTML : document.documentElement.outerHTML;
    element.removeAttribute(markerAttribute);
    return root instanceof ShadowRoot ? [...serializeTrees(root.host), html] : [html];
  }

  function reportEvent(element: Element, event: Omit<RecordedEvent, 'elementId'>): void {
    const trees = elementIds.has(element) ? undefined : serializeTrees(element);
    if (trees) elementIds.set(element, String(Math.random()));
    void Reflect.get(window, bindingName)({ ...event, trees, elementId: elementIds.get(element) });
  }

  function getSecretKind(field: Element): string | undefined {
    const autocomplete = /(?:password|one-time-code|cc-number|cc-csc)\b/.exec(field.getAttribute('autocomplete') ?? '');
    return (
      autocomplete?.[0] ?? (passwordFields.has(field) || field.matches('[type=password]') ? 'password' : undefined)
    );
  }

  function addListener<Name extends keyof WindowEventMap>(
    name: Name,
    listener: (target: HTMLElement, event: WindowEventMap[Name]) => void,
  ): void {
    const handleEvent = (event: WindowEventMap[Name]): void => {
      const [target] = event.composedPath();
      if (event.isTrusted && target instanceof Element) listener(target as HTMLElement, event);
    };
    addEventListener(name, handleEvent, true);
  }

  addListener('click', (target, { timeStamp }) => {
    const control = target.closest<HTMLElement>(CONTROLS) ?? target;
    // Enter in a form and a click on a label each cause a second click.
    const isConsequence = previousEvent?.isIndirect && timeStamp - previousEvent.time < 50;
    previousEvent = { time: timeStamp, isIndirect: control instanceof HTMLLabelElement };
    if (isConsequence || control.isContentEditable || control.matches('select, textarea, html, body')) return;
    if (!(control instanceof HTMLInputElement) || CLICKED_INPUTS.includes(control.type)) {
      // A container with a role may hold many clickable children.
      reportEvent(control.matches('a, button, label, summary, input') ? control : target, { action: 'click' });
    } else if (control.type === 'checkbox' || control.type === 'radio') {
      reportEvent(control, { action: control.checked ? 'check' : 'uncheck' });
    }
  });
  addListener('input', (target) => {
    const field = target as HTMLInputElement;
    if (target instanceof HTMLSelectElement) return reportEvent(target, { action: 'select', value: target.value });
    if (field.type === 'checkbox' || field.type === 'radio') return;
    if (field.type === 'file') return reportEvent(field, { action: 'upload', value: field.files?.[0]?.name ?? '' });
    const secretKind = getSecretKind(field);
    const value = target.isContentEditable ? target.innerText : field.value;
    reportEvent(field, { action: 'fill', ...(secretKind ? { secretKind } : { value }) });
  });
  addListener('keydown', (target, { key, timeStamp }) => {
    if (key !== 'Escape' && !(key === 'Enter' && target instanceof HTMLInputElement)) return;
    previousEvent = { time: timeStamp, isIndirect: true };
    reportEvent(target, { action: 'press', value: key });
  });
  new MutationObserver((records) => {
    for (const { target, oldValue } of records) if (oldValue === 'password') passwordFields.add(target as Element);
  }).observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
}
