// Compiled in the browser, so that the benchmark needs no Angular CLI.
import '@angular/compiler';
import { Component, inject, signal } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { ActivatedRoute, provideRouter, RouterLink, RouterOutlet } from '@angular/router';
import { switchMap } from 'rxjs';
import { fetchProduct, listChildIds } from './catalog.js';

class ProductPage {
  product = signal(undefined);
  subscription = inject(ActivatedRoute)
    .params.pipe(switchMap(async ({ id }) => ({ ...(await fetchProduct(id)), childIds: listChildIds(Number(id)) })))
    .subscribe((product) => this.product.set(product));
}

Component({
  imports: [RouterLink],
  template: `@if (product(); as product) {
    <h1>{{ product.name }}</h1>
    <p class="price">{{ product.price }}</p>
    @for (id of product.childIds; track id) { <a [routerLink]="['/angular', id]">Product {{ id }}</a> }
  }`,
})(ProductPage);

class App {}
Component({ selector: 'app-root', imports: [RouterOutlet], template: '<router-outlet />' })(App);

void bootstrapApplication(App, { providers: [provideRouter([{ path: 'angular/:id', component: ProductPage }])] });
