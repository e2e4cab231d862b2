/** Hides the most common indicators of a headless, automated Chromium. It is a self-contained init script. */
export function applyStealthPatches(): void {
  const overrideGetter = (owner: object, name: string, value: (original: unknown) => unknown): void => {
    // oxlint-disable-next-line typescript/unbound-method -- it is applied to its receiver below.
    const original = Object.getOwnPropertyDescriptor(owner, name)?.get;
    if (!original) return;
    const get = new Proxy(original, { apply: (getter, self) => value(Reflect.apply(getter, self, [])) });
    Object.defineProperty(owner, name, { get });
  };
  overrideGetter(Navigator.prototype, 'webdriver', () => false);
  overrideGetter(Notification, 'permission', (original) => (original === 'denied' ? 'default' : original));
  if (navigator.plugins.length === 0) {
    const names = [
      'PDF Viewer',
      'Chrome PDF Viewer',
      'Chromium PDF Viewer',
      'Microsoft Edge PDF Viewer',
      'WebKit built-in PDF',
    ];
    const plugins = names.map((name) => ({
      name,
      filename: 'internal-pdf-viewer',
      description: 'Portable Document Format',
    }));
    overrideGetter(Navigator.prototype, 'pdfViewerEnabled', () => true);
    const list = Object.create(PluginArray.prototype, {
      ...Object.getOwnPropertyDescriptors<object>(plugins),
      item: { value: (index: number) => plugins[index] ?? null },
      namedItem: { value: (name: string) => plugins.find((plugin) => plugin.name === name) ?? null },
    }) as PluginArray;
    overrideGetter(Navigator.prototype, 'plugins', () => list);
  }
  if (!('chrome' in window)) Reflect.set(window, 'chrome', { app: { isInstalled: false }, csi() {}, loadTimes() {} });
}
