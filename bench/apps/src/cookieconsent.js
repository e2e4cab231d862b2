import { acceptedCategory, run } from 'vanilla-cookieconsent';

const consentModal = {
  title: 'Kekse',
  description: 'Wir verwenden Cookies.',
  acceptAllBtn: 'Ja',
  acceptNecessaryBtn: 'Nein',
};
void run({
  hideFromBots: false,
  categories: { necessary: { enabled: true, readOnly: true }, analytics: {} },
  language: { default: 'de', translations: { de: { consentModal, preferencesModal: { sections: [] } } } },
  onConsent() {
    document.querySelector('app-root').innerHTML = `<h1>Analytics: ${acceptedCategory('analytics')}</h1>`;
  },
});
