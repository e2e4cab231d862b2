import { AllCommunityModule, createGrid, ModuleRegistry } from 'ag-grid-community';

const fields = Array.from({ length: 30 }, (_, column) => `c${column}`);
const createRow = (_, row) => Object.fromEntries(fields.map((field) => [field, `r${row}${field}`]));
const root = document.querySelector('app-root');
root.style = 'display: block; height: 600px';
ModuleRegistry.registerModules([AllCommunityModule]);
createGrid(root, { columnDefs: fields.map((field) => ({ field })), rowData: Array.from({ length: 100 }, createRow) });
