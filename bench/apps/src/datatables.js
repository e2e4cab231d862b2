import DataTable from 'datatables.net';

document.querySelector('app-root').innerHTML = '<table><thead><tr><th>Name<th>Price</thead></table>';
new DataTable('table', { serverSide: true, ajax: '/api/table', columns: [{ data: 'name' }, { data: 'price' }] });
