// Under /vue-hash/ the routes are fragments, and every second link is a click handler without an href.
import { createApp, h, ref, watchEffect } from 'vue';
import { createRouter, createWebHashHistory, createWebHistory, RouterLink, RouterView, useRoute } from 'vue-router';
import { fetchProduct, listChildIds } from './catalog.js';

const usesHash = location.pathname.startsWith('/vue-hash');

function renderLink(id) {
  const label = `Product ${id}`;
  if (usesHash && id % 2) return h('li', h('span', { role: 'link', onClick: () => router.push(`/${id}`) }, label));
  return h('li', [h(RouterLink, { to: `/${id}` }, () => label)]);
}

const ProductPage = {
  setup() {
    const route = useRoute();
    const product = ref();
    watchEffect(() => void fetchProduct(route.params.id).then((value) => (product.value = value)));
    return () =>
      product.value &&
      h('main', [
        h('h1', product.value.name),
        h('p', { class: 'price' }, product.value.price),
        h('a', { href: '#top' }, 'Top'),
        h('ul', listChildIds(Number(route.params.id)).map(renderLink)),
      ]);
  },
};

const router = createRouter({
  history: usesHash ? createWebHashHistory() : createWebHistory('/vue/'),
  routes: [
    { path: '/', redirect: '/0' },
    { path: '/:id', component: ProductPage },
  ],
});
createApp(RouterView).use(router).mount('app-root');
