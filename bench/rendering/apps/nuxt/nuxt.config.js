export default { telemetry: false, devtools: { enabled: false }, routeRules: { '/shell/**': { ssr: false } } };
