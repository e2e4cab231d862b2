/** JavaScript heap limit of each page. */
const HEAP_LIMIT_MIB = 1024;

const V8_FLAGS = [
  `--max-old-space-size=${HEAP_LIMIT_MIB}`,
  // A page lives for too short a time to repay the optimization of code that is only warm.
  '--invocation-count-for-maglev=8000',
  '--invocation-count-for-turbofan=30000',
];

const DISABLED_FEATURES = [
  // A new frame host for each navigation makes a reused page about 50% more expensive.
  'RenderDocument',
  // These contact Google's servers.
  'OptimizationHints',
  'NetworkTimeServiceQuerying',
  'AutofillServerCommunication',
  'MediaRouter',
  'Translate',
  // These change what is requested, or where it is stored.
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  'ThirdPartyStoragePartitioning',
  // Playwright's own launcher turns these off, because they break automation.
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'PaintHolding',
];

const NO_BACKGROUND_SWITCHES = [
  '--disable-background-networking',
  '--disable-breakpad',
  '--disable-component-update',
  '--disable-default-apps',
  '--disable-extensions',
  '--disable-field-trial-config',
  '--disable-search-engine-choice-screen',
  '--disable-sync',
  '--no-default-browser-check',
  '--no-first-run',
  '--no-startup-window',
  '--password-store=basic',
  '--use-mock-keychain',
];

const NO_THROTTLING_SWITCHES = [
  '--allow-pre-commit-input',
  '--disable-back-forward-cache',
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-dev-shm-usage',
  '--disable-hang-monitor',
  '--disable-ipc-flooding-protection',
  '--disable-popup-blocking',
  '--disable-renderer-backgrounding',
];

const HEADLESS_SWITCHES = [
  '--headless',
  '--disable-gpu',
  // Map pages often render nothing without WebGL.
  '--enable-unsafe-swiftshader',
  // Saves one process, and one IPC copy of every response.
  '--enable-features=NetworkServiceInProcess2',
  '--hide-scrollbars',
  '--mute-audio',
  // Emulates a desktop mouse, loads frames below the fold, and decodes undeclared text as UTF-8 as over HTTP.
  '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4,lazyLoadEnabled=false,defaultTextEncodingName=utf-8',
];

/** Forces all traffic through the forward proxy: no UDP and no DNS resolution in Chromium. */
function buildProxySwitches(proxyServer: string): string[] {
  return [
    `--proxy-server=${proxyServer}`,
    '--proxy-bypass-list=<-loopback>',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--disable-quic',
    '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  ];
}

export function buildSwitches(proxyServer: string, isVisible: boolean): string[] {
  return [
    ...NO_BACKGROUND_SWITCHES,
    ...NO_THROTTLING_SWITCHES,
    ...buildProxySwitches(proxyServer),
    ...(isVisible ? [] : HEADLESS_SWITCHES),
    `--disable-features=${DISABLED_FEATURES.join(',')}`,
    `--js-flags=${V8_FLAGS.join(' ')}`,
  ];
}
